/* Saying where a file is. Results live in the arena. */
#ifndef WHEELFIX_ADVICE_PLACES_H
#define WHEELFIX_ADVICE_PLACES_H

#include "patcher/world/world.h"

/* Such as "libfoo.so.1 in foo/lib (foo)". */
const char *place_describe(const struct world *world, const struct file *file, struct arena *arena);
const char *places_describe(const struct world *world, const struct files *files,
                            struct arena *arena);

#endif
