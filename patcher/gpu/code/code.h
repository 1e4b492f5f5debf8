/* The GPU code in an ELF file, as its headers describe it.
 *
 * A compiler writes one *container* for each source file: NVIDIA's fat binary, or AMD's offload
 * bundle. A container holds the same kernels once for each *target*, and the driver picks one. */
#ifndef WHEELFIX_GPU_CODE_CODE_H
#define WHEELFIX_GPU_CODE_CODE_H

#include <stdint.h>

#include "patcher/base/list.h"

/* For one file. docs/gpu.md repeats them for users. */
enum {
    GPU_TARGET_LIMIT = 64,
    GPU_CONTAINER_LIMIT = 1 << 15,
    GPU_HEADER_LIMIT = 1 << 18,
};

enum gpu_vendor { GPU_NVIDIA = 1, GPU_AMD = 2 };

enum gpu_form {
    GPU_FORM_UNKNOWN,
    GPU_FORM_CUBIN, /* machine code for NVIDIA's cards */
    GPU_FORM_PTX,   /* portable code, which NVIDIA's driver compiles */
    GPU_FORM_AMD,
};

struct gpu_target {
    enum gpu_form form;
    char name[48]; /* sm_90a, compute_80 or gfx90a:xnack-; empty for an unknown form */
    /* The rest is NVIDIA's. */
    unsigned capability; /* 86 for 8.6 */
    char suffix;         /* 'a', 'f' or 0 */
    unsigned version;    /* of the PTX language or the cubin's format: see GPU_VERSION */
};

#define GPU_VERSION(major, minor) ((major) << 16 | (minor))

struct gpu_container {
    uint64_t targets;    /* a bit for each of the file's; never 0 */
    bool is_relocatable; /* it was an input of the device linker, which the driver can run again */
};

struct gpu_code {
    unsigned vendors; /* the `enum gpu_vendor` bits */
    struct {
        LIST_OF(struct gpu_target);
    } targets;
    struct {
        LIST_OF(struct gpu_container);
    } containers;
    unsigned ptx_major;  /* of the first PTX, or 0 */
    bool uses_runtime;   /* it hands its code to a CUDA runtime, which may be linked into it */
    const char *trouble; /* why the rest could not be read, as a clause; or NULL */
};

#endif
