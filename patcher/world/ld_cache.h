/* glibc's /etc/ld.so.cache, in the host's byte order. */
#ifndef WHEELFIX_WORLD_LD_CACHE_H
#define WHEELFIX_WORLD_LD_CACHE_H

#include "patcher/base/list.h"
#include "patcher/base/map.h"
#include "patcher/base/slice.h"

/* A zeroed cache is empty. */
struct ld_cache {
    struct map by_name;
    struct strings names;
};

/* Keeps the entries that it can read, as the loader does. It points into `bytes`. */
void ld_cache_parse(struct ld_cache *cache, struct slice bytes, struct arena *arena);

/* The path that the loader would take, or NULL. `flags` selects the architecture, and `subfolders`
 * are the hardware-capability folders that this processor searches, best first. */
const char *ld_cache_find(const struct ld_cache *cache, const char *name, uint32_t flags,
                          const struct strings *subfolders);

#endif
