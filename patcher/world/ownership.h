/* Which installed distribution each ELF file belongs to. */
#ifndef WHEELFIX_WORLD_OWNERSHIP_H
#define WHEELFIX_WORLD_OWNERSHIP_H

#include "patcher/base/map.h"
#include "patcher/world/file.h"
#include "patcher/world/target.h"

struct owners {
    struct arena *arena;
    struct map on_disk;   /* from a path to the file, for all targets */
    struct map by_info;   /* the distributions that have been read */
    struct id_map claims; /* by file: what its owner's RECORD says of it */
};

/* Adds the distribution whose `.dist-info` or `.egg-info` is at `info` to the target, and makes it
 * the owner of what its RECORD lists. ELF files that RECORD lists outside the targets are added to
 * this one. Where two RECORDs list one file, the owner is the one that describes its content. */
void ownership_read_distribution(struct owners *owners, struct target *target, const char *info);

/* Gives every file that is still without an owner the distribution that its top folder is named
 * after, or an improvised one. */
void ownership_adopt_orphans(struct target *target, struct arena *arena);

#endif
