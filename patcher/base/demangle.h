/* C++ and Rust symbols as their programmers wrote them, from libiberty.
 *
 * Each function gives `symbol` itself if it is not mangled, or if its name would take more than
 * 4 KiB or a tenth of a second of processor time. Any other result lives in the arena. A name takes
 * about a microsecond, but the few that must be done in a child process take a millisecond. */
#ifndef WHEELFIX_BASE_DEMANGLE_H
#define WHEELFIX_BASE_DEMANGLE_H

#include "patcher/base/arena.h"

/* "fw::Tensor::size(long) const" */
const char *demangle(struct arena *arena, const char *symbol);

/* "fw::Tensor::size". Template arguments and ABI tags stay. */
const char *demangle_without_parameters(struct arena *arena, const char *symbol);

#endif
