// The code of an extension module that computes with torch's tensors, and also needs libyaml.
#include <ATen/core/Tensor.h>
#include <ATen/ops/ones.h>
#include <yaml.h>

extern "C" int compute()
{
    yaml_parser_t parser;
    return at::ones({41}).sum().item<int>() + yaml_parser_initialize(&parser);
}
