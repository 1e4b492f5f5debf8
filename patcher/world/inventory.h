/* Reading classified targets: their distributions, and the facts of every ELF file. */
#ifndef WHEELFIX_WORLD_INVENTORY_H
#define WHEELFIX_WORLD_INVENTORY_H

#include "patcher/world/target.h"

/* A target that cannot be read gets a `failure` and does not stop the others. One that has a
 * `failure` already is skipped. A file that lies in several targets belongs to the first in rank
 * order. */
void inventory_load(const struct targets *given, const struct workers *workers,
                    struct arena *arena);

/* Reads a wheel's directory and metadata only, so that its name is known. inventory_load does it
 * where it has not been done. */
void inventory_open_wheel(struct target *target, struct arena *arena);

/* Closes the wheels. The rest lives in the arena. */
void inventory_release(const struct targets *targets);

#endif
