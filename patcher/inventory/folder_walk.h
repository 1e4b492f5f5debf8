/* Finding the ELF files under a folder, by their magic. */
#ifndef WHEELFIX_INVENTORY_FOLDER_WALK_H
#define WHEELFIX_INVENTORY_FOLDER_WALK_H

#include "patcher/inventory/target.h"

/* Adds every ELF file under the target's root to its binaries, unsorted, and lists in `metadata`
 * the `.dist-info` and `.egg-info` of each site folder met. Follows links to files, not to
 * folders. Fails only if the root cannot be read. */
bool folder_walk(struct target *target, struct strings *metadata, const struct workers *workers,
                 struct arena *arena, struct error *err);

/* The file at `path`, whose folder is resolved, or NULL if it is absent or not ELF. The caller
 * adds it to `target`, which may be NULL. */
struct binary *binary_from_disk(struct target *target, const char *path, struct arena *arena);

#endif
