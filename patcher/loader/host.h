/* What this machine's loaders search besides the paths in the files. Nothing is run to find out. */
#ifndef WHEELFIX_LOADER_HOST_H
#define WHEELFIX_LOADER_HOST_H

#include "patcher/inventory/architecture.h"
#include "patcher/loader/ld_cache.h"

struct host {
    const struct known_architecture *architecture; /* NULL if it is an unknown one */
    unsigned glibc_minor;                          /* 0 without glibc */
    const char *library_path;                      /* LD_LIBRARY_PATH, or NULL */
    const char *platform;                          /* what $PLATFORM becomes */
    struct strings capability_folders;             /* tried under each folder, best first */
    struct ld_cache cache;
};

void host_read(struct host *host, struct arena *arena);

/* The folders that are searched last. */
struct strings host_default_folders(const struct architecture *architecture, bool musl,
                                    struct arena *arena);

/* What $LIB becomes. */
const char *host_lib_token(const struct architecture *architecture, struct arena *arena);

/* The path of the loader itself, whether or not it is installed; NULL for an unknown machine. */
const char *host_loader_path(const struct architecture *architecture, bool musl,
                             struct arena *arena);

#endif
