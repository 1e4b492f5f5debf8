/* Which package of the operating system, or of conda-forge, holds a library that no wheel supplies.
 * The data is in data/system_packages.tsv. Load it only when there is such a library to explain.
 *
 * A name is not true everywhere. A release of Debian has one major of FFmpeg and one of OpenSSL,
 * and the move to 64-bit time renamed many packages (libglib2.0-0 became libglib2.0-0t64). So each
 * major has its own row, and a row says where its names hold:
 *
 *   - An apt name may carry a span of releases. The table lists the releases of Debian and Ubuntu
 *     that it knows, by code name, in the order of their age.
 *   - A name may be marked as one that only some releases, or only an extra repository, have.
 *     Where the package's name does not say the major, dnf and apk are asked for the library's own
 *     name, which both accept. They then install the right major or nothing.
 *   - conda-forge keeps every major, so its name carries the version: "ffmpeg=6".
 *
 * Advice should therefore come from system_packages_choose, and pass on its availability. */
#ifndef WHEELFIX_CATALOG_SYSTEM_PACKAGES_H
#define WHEELFIX_CATALOG_SYSTEM_PACKAGES_H

#include "patcher/base/list.h"

enum package_manager { MANAGER_UNKNOWN, MANAGER_APT, MANAGER_DNF, MANAGER_APK, MANAGER_CONDA };
enum { MANAGER_COUNT = MANAGER_CONDA + 1 };

struct apt_name {
    const char *name;
    size_t first, last; /* the releases that have it, as indexes of `releases` below */
};

struct system_package {
    const char *library; /* may be a pattern */
    const char *family;  /* for people: "FFmpeg 6" */
    /* By manager; NULL if none. For apt, the newest name. A name may need quoting for a shell. */
    const char *names[MANAGER_COUNT];
    bool only_some_releases[MANAGER_COUNT];
    struct {
        LIST_OF(struct apt_name);
    } apt_names;
};

struct system_packages {
    LIST_OF(struct system_package);
    struct strings releases; /* the code names that the table knows, oldest first */
};

enum availability {
    AVAILABILITY_NO_NAME, /* the table has no package for this manager */
    AVAILABILITY_PRESENT, /* this release has the package */
    AVAILABILITY_UNSURE,  /* only some releases have it, and this one may not */
    AVAILABILITY_ABSENT,  /* this release has no package with the library */
};

struct package_choice {
    enum availability availability;
    const char *name; /* NULL unless it is present or unsure */
};

struct system_packages system_packages_load(struct arena *arena);

/* The first row that matches, or NULL. */
const struct system_package *system_packages_find(const struct system_packages *packages,
                                                  const char *library);

/* What to install on the system that `os_release_text`, the content of /etc/os-release, describes.
 * The text may be NULL. */
struct package_choice system_packages_choose(const struct system_packages *packages,
                                             const struct system_package *package,
                                             enum package_manager manager,
                                             const char *os_release_text);

/* By ID, then by ID_LIKE. Never MANAGER_CONDA, which belongs to an environment and not to a system.
 * The text may be NULL. */
enum package_manager package_manager_of(const char *os_release_text);

#endif
