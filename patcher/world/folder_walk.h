/* Finding the ELF files under a folder, by their magic. */
#ifndef WHEELFIX_WORLD_FOLDER_WALK_H
#define WHEELFIX_WORLD_FOLDER_WALK_H

#include "patcher/world/target.h"

/* Adds every ELF file under the target's root to its files, unsorted, and lists in `metadata`
 * the `.dist-info` and `.egg-info` of each site folder met. Follows links to files, not to
 * folders. Fails only if the root cannot be read. */
bool folder_walk(struct target *target, struct strings *metadata, const struct workers *workers,
                 struct arena *arena, struct error *err);

#endif
