/* What this machine's loaders search besides the paths in the files. Nothing is run to find out. */
#ifndef WHEELFIX_WORLD_HOST_H
#define WHEELFIX_WORLD_HOST_H

#include "patcher/world/architecture.h"
#include "patcher/world/disk.h"
#include "patcher/world/ld_cache.h"

enum { DEFAULT_OPTIONAL_STATIC_TLS = 512 };

struct host {
    const struct disk *disk;
    const struct policy *policy; /* of a host that is only described; NULL for this machine */
    const struct known_architecture *architecture; /* NULL if it is an unknown one */
    unsigned glibc_minor;                          /* 0 if no glibc is in the usual places */
    bool has_musl;                                 /* its loader is installed, maybe beside glibc */
    const char *library_path;                      /* LD_LIBRARY_PATH, or NULL */
    const char *platform;                          /* what $PLATFORM becomes */
    struct strings capability_folders;             /* tried under each folder, best first */
    unsigned processor_level;                      /* of the x86-64 psABI; 0 on other machines */
    uint64_t optional_static_tls;                  /* glibc.rtld.optional_static_tls */
    struct ld_cache cache;
    const char *os_release; /* the text of /etc/os-release, or NULL */
    bool user_is_root;
    const char *default_path; /* if set, it stands for the default folders */
};

void host_read(struct host *host, const struct disk *disk, struct arena *arena);

/* The folders that are searched last. */
struct strings host_default_folders(const struct host *host,
                                    const struct architecture *architecture, bool musl,
                                    struct arena *arena);

/* What $LIB becomes. */
const char *host_lib_token(const struct host *host, const struct architecture *architecture,
                           struct arena *arena);

/* The path of the loader itself, whether or not it is installed; NULL for an unknown machine. */
const char *host_loader_path(const struct architecture *architecture, bool musl,
                             struct arena *arena);

#endif
