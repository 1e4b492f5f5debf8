/* The names that --import-all imports. */
#ifndef WHEELFIX_IMPORT_PUBLIC_NAMES_H
#define WHEELFIX_IMPORT_PUBLIC_NAMES_H

#include "patcher/world/file.h"

/* The public top-level names of each distribution in the targets of this one's environment that has
 * native code, or uses ctypes or cffi. In a namespace package, the packages inside count. Sorted.
 */
struct strings public_names_around(const struct target *site, const struct targets *targets,
                                   struct arena *arena);

#endif
