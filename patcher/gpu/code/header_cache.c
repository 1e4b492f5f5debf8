#include "patcher/gpu/code/header_cache.h"

#include "elfedit/facts.h"
#include "patcher/gpu/code/fat_binary.h"
#include "patcher/gpu/code/offload_bundle.h"

enum { MOST_BYTES = 64 << 20 };

struct excerpt {
    uint64_t offset;
    size_t start, size; /* in the cache's bytes */
};

static size_t excerpt_count(const struct header_cache *cache)
{
    return cache->excerpts.size / sizeof(struct excerpt);
}

static struct excerpt *excerpt_at(const struct header_cache *cache, size_t index)
{
    return (struct excerpt *)cache->excerpts.data + index;
}

static void want(struct header_cache *cache, int state, uint64_t at, size_t length)
{
    struct excerpt excerpt = {at, cache->bytes.size, 0};
    buffer_append(&cache->excerpts, &excerpt, sizeof excerpt);
    bool is_full = cache->bytes.size > MOST_BYTES || excerpt_count(cache) > GPU_HEADER_LIMIT;
    cache->state = is_full ? STOPPED : state;
    cache->at = at;
    cache->end = at + length;
}

/* Every byte of every library passes through here, so it looks only where a container can start. */
static void seek(struct header_cache *cache, uint64_t offset, struct slice piece)
{
    uint64_t end = offset + piece.size;
    uint64_t at = cache->at + -cache->at % FAT_ALIGNMENT;
    while (at + FAT_ALIGNMENT <= end) {
        const uint8_t *bytes = piece.data + (at - offset);
        if (at % BUNDLE_ALIGNMENT == 0 && at + BUNDLE_HEADER <= end
            && offload_bundle_head_size(bytes)) {
            want(cache, IN_BUNDLE_HEADER, at, BUNDLE_HEADER);
            return;
        }
        uint64_t stop = MIN_OF(at - at % BUNDLE_ALIGNMENT + BUNDLE_ALIGNMENT, end);
#pragma GCC unroll 8
        for (; at + FAT_ALIGNMENT <= stop; at += FAT_ALIGNMENT) {
            if (memcmp(piece.data + (at - offset), FAT_BINARY_MAGIC, 4) == 0) {
                want(cache, IN_CONTAINER_HEADER, at, FAT_CONTAINER_HEADER);
                return;
            }
        }
    }
    cache->at = end;
}

/* Goes to the entry at `at`, or back to seeking if the container ends there. */
static void follow(struct header_cache *cache, uint64_t at)
{
    if (at < cache->container_end) {
        want(cache, IN_ENTRY_HEADER, at, FAT_ENTRY_HEADER);
    } else {
        cache->state = SEEKING;
        cache->at = at;
    }
}

/* The last excerpt is whole, and says what to keep next. */
static void move_on(struct header_cache *cache, const struct excerpt *last)
{
    const uint8_t *header = cache->bytes.data + last->start;
    uint64_t size = 0;
    if (cache->state == IN_BUNDLE_HEADER) {
        cache->state = IN_BUNDLE;
        cache->end = last->offset + offload_bundle_head_size(header);
    } else if (cache->state == IN_CONTAINER_HEADER
               && (size = fat_container_size(header, UINT32_MAX))) {
        cache->container_end = last->offset + size;
        follow(cache, last->offset + little_endian(header + 6, 2));
    } else if (cache->state == IN_ENTRY_HEADER
               && (size = fat_entry_size(header, cache->container_end - last->offset))) {
        follow(cache, last->offset + size);
    } else {
        cache->state = SEEKING;
    }
}

void header_cache_feed(struct header_cache *cache, uint64_t offset, struct slice piece)
{
    if (offset == 0 && (piece.size < 4 || memcmp(piece.data, OBJECT_MAGIC, 4) != 0))
        cache->state = STOPPED;
    uint64_t end = offset + piece.size;
    while (cache->state != STOPPED && cache->at < end) {
        if (cache->state == SEEKING) {
            seek(cache, offset, piece);
            continue;
        }
        struct excerpt *last = excerpt_at(cache, excerpt_count(cache) - 1);
        size_t length = (size_t)(MIN_OF(cache->end, end) - cache->at);
        buffer_append(&cache->bytes, piece.data + (cache->at - offset), length);
        last->size += length;
        cache->at += length;
        if (cache->at == cache->end)
            move_on(cache, last);
    }
}

struct overlay {
    const struct header_cache *cache;
    struct source *source;
};

static bool read_overlay(void *state, uint64_t offset, void *out, size_t length, struct error *err)
{
    const struct overlay *overlay = state;
    const struct header_cache *cache = overlay->cache;
    size_t before = 0; /* how many start at or before the offset */
    for (size_t high = excerpt_count(cache); before < high;) {
        size_t middle = before + (high - before) / 2;
        if (excerpt_at(cache, middle)->offset <= offset)
            before = middle + 1;
        else
            high = middle;
    }
    const struct excerpt *excerpt = before ? excerpt_at(cache, before - 1) : NULL;
    if (!excerpt || !range_fits(offset - excerpt->offset, length, excerpt->size))
        return source_read(overlay->source, offset, out, length, err);
    memcpy(out, cache->bytes.data + excerpt->start + (offset - excerpt->offset), length);
    return true;
}

const struct gpu_code *header_cache_read_code(const struct header_cache *cache,
                                              struct source *source, struct arena *arena)
{
    struct overlay overlay = {cache, source};
    return gpu_code_read(
        &(struct source){.size = source->size, .read = read_overlay, .state = &overlay}, arena);
}

void header_cache_release(struct header_cache *cache)
{
    buffer_release(&cache->bytes);
    buffer_release(&cache->excerpts);
    *cache = (struct header_cache){0};
}
