/* An extension module with a kernel, linked to the shared CUDA runtime and to one more library. */
#include <Python.h>
#include <cuda_runtime.h>

extern "C" int helper(void);

__global__ void twice(float *values)
{
    values[threadIdx.x] *= 2;
}

/* Of the runtime's calls, this one needs no driver. */
static PyObject *describe(PyObject *, PyObject *)
{
    int version = 0;
    cudaRuntimeGetVersion(&version);
    return Py_BuildValue("ii", version, helper());
}

static PyMethodDef methods[] = {{"describe", describe, METH_NOARGS}, {}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_kernels", NULL, 0, methods};

PyMODINIT_FUNC PyInit__kernels(void)
{
    return PyModuleDef_Init(&definition);
}
