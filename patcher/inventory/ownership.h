/* Which installed distribution each ELF file belongs to. */
#ifndef WHEELFIX_INVENTORY_OWNERSHIP_H
#define WHEELFIX_INVENTORY_OWNERSHIP_H

#include "patcher/base/map.h"
#include "patcher/inventory/target.h"

/* Adds the distribution whose `.dist-info` or `.egg-info` is at `metadata` to the target, and
 * makes it the owner of what its RECORD lists. `on_disk` maps paths to the binaries of all targets;
 * ELF files that RECORD lists outside them are added to it, and to the target. Where two RECORDs
 * list one file, the owner is the one that describes its content. */
void ownership_read_distribution(struct target *target, const char *metadata, struct map *on_disk,
                                 struct arena *arena);

/* Gives every file that is still without an owner the distribution that its top folder is named
 * after, or an improvised one. */
void ownership_adopt_orphans(struct target *target, struct arena *arena);

#endif
