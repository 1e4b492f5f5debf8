/* What the files of a check ask of a GPU: the code that they hold, and the CUDA majors that they
 * load. The vendors' own libraries only serve others, and are left out of both. */
#ifndef WHEELFIX_CHECK_GPU_USAGE_H
#define WHEELFIX_CHECK_GPU_USAGE_H

#include "patcher/check/result.h"
#include "patcher/gpu/package.h"

struct cuda_use {
    const struct file *file;
    unsigned major;
    bool is_required; /* a required import loads the file, and with it that major */
};

struct cuda_uses {
    LIST_OF(struct cuda_use);
};

struct gpu_usage {
    struct {
        LIST_OF(struct gpu_package *);
    } packages;
    struct cuda_uses uses;
    struct cuda_uses runtimes; /* the CUDA runtimes that are installed */
    unsigned vendors;          /* for which any file has code, the vendors' own included */
};

/* It reads the headers of every judged file. `with_reach` also reads Python source, to tell what is
 * required; without it nothing is. The result lives as long as the check. */
struct gpu_usage gpu_usage_of(struct check *check, bool with_reach);

/* What the loader finds for NVIDIA's driver, or NULL. It reads nothing of the judged files. */
const struct file *gpu_driver_library(struct check *check);

#endif
