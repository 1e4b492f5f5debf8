/* An extension module with a kernel, linked to the shared CUDA runtime, cuRAND and libyaml. */
#include <Python.h>
#include <cuda_runtime.h>
#include <curand.h>
#include <yaml.h>

__global__ void twice(float *values)
{
    values[threadIdx.x] *= 2;
}

/* These calls need no driver. */
static PyObject *describe(PyObject *, PyObject *)
{
    int runtime = 0, curand = 0;
    yaml_parser_t parser;
    cudaRuntimeGetVersion(&runtime);
    curandGetProperty(MAJOR_VERSION, &curand);
    return Py_BuildValue("iii", runtime / 1000, curand, yaml_parser_initialize(&parser));
}

static PyMethodDef methods[] = {{"describe", describe, METH_NOARGS}, {}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_kernels", NULL, 0, methods};

PyMODINIT_FUNC PyInit__kernels(void)
{
    return PyModuleDef_Init(&definition);
}
