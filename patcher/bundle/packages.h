/* Which package of the build machine installed a file, and under what licence. The databases of
 * dpkg, apk and conda are read as text. That of rpm cannot be, so `rpm` is asked about the files
 * that are left, if the system has one. */
#ifndef WHEELFIX_BUNDLE_PACKAGES_H
#define WHEELFIX_BUNDLE_PACKAGES_H

#include "patcher/base/list.h"
#include "patcher/world/disk.h"

struct package {
    const char *type; /* as in a package URL: "deb", "apk", "rpm" or "conda" */
    const char *name;
    const char *version, *licence; /* NULL if they are not known */
    struct strings licence_texts;  /* paths; the files need not exist */
};

struct origin {
    const char *path;              /* resolved */
    const struct package *package; /* NULL if none owns it */
};

struct origins {
    LIST_OF(struct origin *);
};

/* Sets the packages, which live in the arena. */
void packages_find(const struct origins *origins, const struct disk *disk, struct arena *arena);

/* The ID of /etc/os-release, such as "debian"; "linux" if it has none. */
const char *packages_system_id(const struct disk *disk, struct arena *arena);

#endif
