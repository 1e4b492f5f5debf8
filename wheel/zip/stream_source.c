#include "wheel/zip/stream_source.h"

#include <stdlib.h>

#include "patcher/base/memory.h"
#include "wheel/zip/inflater.h"

enum { PAGE_BYTES = 64 << 10, PAGE_COUNT = 64 };

struct page {
    uint8_t *bytes;
    bool filled;
    uint64_t offset;
    uint64_t last_use; /* 0 for a page that was only passed on the way to another */
};

struct cache {
    const struct stream *stream;
    struct inflater *inflater;
    uint64_t clock;
    struct page pages[PAGE_COUNT];
};

static struct page *find_page(struct cache *cache, uint64_t offset)
{
    for (struct page *page = cache->pages; page < cache->pages + PAGE_COUNT; page++)
        if (page->filled && page->offset == offset)
            return page;
    return NULL;
}

static struct page *take_page(struct cache *cache)
{
    struct page *oldest = cache->pages;
    for (struct page *page = cache->pages; page < cache->pages + PAGE_COUNT; page++) {
        if (!page->filled) {
            oldest = page;
            break;
        }
        if (page->last_use < oldest->last_use)
            oldest = page;
    }
    if (!oldest->bytes)
        oldest->bytes = memory_resize(NULL, (size_t)MIN_OF(cache->stream->size, PAGE_BYTES), 1);
    return oldest;
}

/* Inflates up to the end of a page. The result counts as filled only if it is whole and new. */
static struct page *inflate_page(struct cache *cache, struct error *err)
{
    uint64_t offset = inflater_offset(cache->inflater);
    size_t length = (size_t)MIN_OF(PAGE_BYTES - offset % PAGE_BYTES, cache->stream->size - offset);
    bool worth_keeping = offset % PAGE_BYTES == 0 && !find_page(cache, offset);
    struct page *page = take_page(cache);
    *page = (struct page){.bytes = page->bytes, .offset = offset};
    if (!inflater_read(cache->inflater, page->bytes, length, err))
        return NULL;
    page->filled = worth_keeping;
    return page;
}

static struct page *load_page(struct cache *cache, uint64_t offset, struct error *err)
{
    if (!cache->inflater)
        cache->inflater = inflater_open(cache->stream, decoder_fastest());
    struct checkpoint nearest = stream_checkpoint_before(cache->stream, offset);
    uint64_t reached = inflater_offset(cache->inflater);
    if (reached > offset || reached < nearest.at.offset)
        inflater_jump(cache->inflater, nearest);

    struct page *page;
    do
        page = inflate_page(cache, err);
    while (page && page->offset != offset);
    if (!page) {
        inflater_close(cache->inflater);
        cache->inflater = NULL;
    }
    return page;
}

static bool read_deflated(void *state, uint64_t offset, void *out, size_t length, struct error *err)
{
    struct cache *cache = state;
    for (size_t done = 0; done < length;) {
        size_t skipped = (offset + done) % PAGE_BYTES;
        struct page *page = find_page(cache, offset + done - skipped);
        if (!page)
            page = load_page(cache, offset + done - skipped, err);
        if (!page)
            return false;
        page->last_use = ++cache->clock;
        size_t part = MIN_OF(length - done, PAGE_BYTES - skipped);
        memcpy((uint8_t *)out + done, page->bytes + skipped, part);
        done += part;
    }
    return true;
}

static void close_deflated(void *state)
{
    struct cache *cache = state;
    for (size_t i = 0; i < PAGE_COUNT; i++)
        free(cache->pages[i].bytes);
    inflater_close(cache->inflater);
    free(cache);
}

static bool read_stored(void *state, uint64_t offset, void *out, size_t length, struct error *err)
{
    return stream_read_packed(state, offset, out, length, err);
}

void stream_open_source(const struct stream *stream, struct source *source)
{
    if (!stream->deflated) {
        *source =
            (struct source){.size = stream->size, .read = read_stored, .state = (void *)stream};
        return;
    }
    struct cache *cache = memory_alloc(1, sizeof *cache);
    cache->stream = stream;
    *source = (struct source){
        .size = stream->size, .read = read_deflated, .close = close_deflated, .state = cache};
}
