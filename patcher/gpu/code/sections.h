/* Finding the sections of an ELF file that hold GPU code, and reading each with its parser. */
#ifndef WHEELFIX_GPU_CODE_SECTIONS_H
#define WHEELFIX_GPU_CODE_SECTIONS_H

#include "patcher/base/source.h"
#include "patcher/gpu/code/code.h"

/* NULL if the file has no such section. */
const struct gpu_code *gpu_code_read(struct source *source, struct arena *arena);

#endif
