/* A change to a file that moves none of it: some overwrites, and a tail to append.
 * A zeroed patch changes nothing. */
#ifndef WHEELFIX_BASE_PATCH_H
#define WHEELFIX_BASE_PATCH_H

#include <stdint.h>

#include "patcher/base/buffer.h"
#include "patcher/base/source.h"

struct overwrite {
    uint64_t offset;
    struct buffer bytes;
};

struct patch {
    struct overwrite *overwrites; /* sorted, apart from each other, inside the old file */
    size_t count;
    struct buffer tail;
};

/* Adds a copy of `data`. Where it meets earlier overwrites they merge, and the new bytes win. */
void patch_overwrite(struct patch *patch, uint64_t offset, const void *data, size_t length);

/* `chunk` holds the old file's bytes from `offset` on. Applies the overwrites that touch it. */
void patch_apply_to_chunk(const struct patch *patch, uint64_t offset, uint8_t *chunk,
                          size_t length);

/* The patched file, as a source. `old` and `patch` must outlive it; closing it closes neither. */
void patch_open_source(struct source *patched, struct source *old, const struct patch *patch);

void patch_release(struct patch *patch);

#endif
