/* Which package of the system installed a file. The databases of dpkg and apk are read as text.
 * That of rpm cannot be, so `rpm` is asked about the files that are left, if the system has one. */
#ifndef WHEELFIX_BUNDLE_OWNERS_H
#define WHEELFIX_BUNDLE_OWNERS_H

#include "patcher/base/list.h"
#include "patcher/world/disk.h"

struct owned_file {
    const char *path; /* resolved */
    /* NULL unless a package owns it. */
    const char *type; /* as in a package URL: "deb", "apk" or "rpm" */
    const char *package, *version;
};

struct owned_files {
    LIST_OF(struct owned_file);
};

/* Fills in what can be learnt. The strings live in the arena. */
void owners_find(struct owned_files *files, const struct disk *disk, struct arena *arena);

/* The ID of /etc/os-release, such as "debian"; "linux" if it has none. */
const char *owners_system_id(const struct disk *disk, struct arena *arena);

#endif
