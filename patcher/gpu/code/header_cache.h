/* The headers of GPU code, kept while a member of a wheel is inflated for the first time.
 *
 * They are spread over most of a large library, so to fetch them later would be to inflate it
 * again. The section table comes last in the file, so the cache can only go by magic numbers, and
 * keeps whatever looks like a header. It decides nothing: the parsers then read the sections as in
 * any file, and what they miss in the cache comes from the member. */
#ifndef WHEELFIX_GPU_CODE_HEADER_CACHE_H
#define WHEELFIX_GPU_CODE_HEADER_CACHE_H

#include "patcher/base/buffer.h"
#include "patcher/gpu/code/sections.h"

/* A zeroed cache is empty. */
struct header_cache {
    struct buffer bytes;
    struct buffer excerpts; /* an array of `struct excerpt`, in the order of the file */
    enum {
        SEEKING,
        IN_CONTAINER_HEADER,
        IN_ENTRY_HEADER,
        IN_BUNDLE_HEADER,
        IN_BUNDLE,
        STOPPED
    } state;
    uint64_t at, end;       /* what is wanted next; while seeking, only `at` counts */
    uint64_t container_end; /* of the fat binary that is being followed */
};

/* Takes the pieces of a file in order, from its start. Anything but ELF is passed over. */
void header_cache_feed(struct header_cache *cache, uint64_t offset, struct slice piece);

/* As gpu_code_read, for the file that was fed. */
const struct gpu_code *header_cache_read_code(const struct header_cache *cache,
                                              struct source *source, struct arena *arena);

void header_cache_release(struct header_cache *cache);

#endif
