#include "patcher/base/patch.h"

#include <stdlib.h>

#include "patcher/base/memory.h"

static uint64_t end_of(const struct overwrite *overwrite)
{
    return overwrite->offset + overwrite->bytes.size;
}

/* The index of the first overwrite that ends at or after `offset`. */
static size_t first_reaching(const struct patch *patch, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = patch->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (end_of(&patch->overwrites[middle]) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void patch_overwrite(struct patch *patch, uint64_t offset, const void *data, size_t length)
{
    if (length == 0)
        return;
    uint64_t start = offset;
    uint64_t end = offset + length;
    size_t first = first_reaching(patch, offset);
    size_t last = first;
    for (; last < patch->count && patch->overwrites[last].offset <= offset + length; last++) {
        start = MIN_OF(start, patch->overwrites[last].offset);
        end = MAX_OF(end, end_of(&patch->overwrites[last]));
    }

    struct overwrite merged = {.offset = start};
    uint8_t *bytes = buffer_extend(&merged.bytes, (size_t)(end - start));
    patch_apply_to_chunk(patch, start, bytes, merged.bytes.size);
    memcpy(bytes + (offset - start), data, length);

    for (size_t i = first; i < last; i++)
        buffer_release(&patch->overwrites[i].bytes);
    patch->overwrites = memory_resize(patch->overwrites, patch->count + 1, sizeof merged);
    memmove(patch->overwrites + first + 1, patch->overwrites + last,
            (patch->count - last) * sizeof merged);
    patch->overwrites[first] = merged;
    patch->count = patch->count + 1 - (last - first);
}

void patch_apply_to_chunk(const struct patch *patch, uint64_t offset, uint8_t *chunk, size_t length)
{
    for (size_t i = first_reaching(patch, offset);
         i < patch->count && patch->overwrites[i].offset < offset + length; i++) {
        const struct overwrite *overwrite = &patch->overwrites[i];
        uint64_t start = MAX_OF(offset, overwrite->offset);
        uint64_t end = MIN_OF(offset + length, end_of(overwrite));
        memcpy(chunk + (start - offset), overwrite->bytes.data + (start - overwrite->offset),
               (size_t)(end - start));
    }
}

struct patched_view {
    struct source *old;
    const struct patch *patch;
};

static bool read_patched(void *state, uint64_t offset, void *out, size_t length, struct error *err)
{
    const struct patched_view *view = state;
    uint64_t old_size = view->old->size;
    size_t from_old = offset < old_size ? (size_t)MIN_OF((uint64_t)length, old_size - offset) : 0;
    if (from_old && !source_read(view->old, offset, out, from_old, err))
        return false;
    patch_apply_to_chunk(view->patch, offset, out, from_old);
    if (from_old < length)
        memcpy((uint8_t *)out + from_old, view->patch->tail.data + (offset + from_old - old_size),
               length - from_old);
    return true;
}

void patch_open_source(struct source *patched, struct source *old, const struct patch *patch)
{
    struct patched_view *view = memory_alloc(1, sizeof *view);
    *view = (struct patched_view){old, patch};
    *patched = (struct source){
        .size = old->size + patch->tail.size, .read = read_patched, .close = free, .state = view};
}

void patch_release(struct patch *patch)
{
    for (size_t i = 0; i < patch->count; i++)
        buffer_release(&patch->overwrites[i].bytes);
    free(patch->overwrites);
    buffer_release(&patch->tail);
    *patch = (struct patch){0};
}
