#include "patcher/resolve/embedded.h"

#include <stdlib.h>

#include "elfedit/facts.h"
#include "patcher/catalog/catalog.h"

enum { CHUNK = 256 * 1024, LONGEST_STRING = 256, MOST_STRINGS = 256 };

static void find_in_chunk(struct slice chunk, const char *pattern, struct strings *found,
                          struct arena *arena)
{
    size_t plain = strcspn(pattern, "*?[");
    const uint8_t *end = chunk.data + chunk.size;
    for (const uint8_t *at = chunk.data;
         found->count < MOST_STRINGS && (at = memmem(at, (size_t)(end - at), pattern, plain));
         at++) {
        struct slice rest = {at, MIN_OF((size_t)(end - at), (size_t)LONGEST_STRING)};
        const char *text = slice_string(rest, 0);
        if (text && catalog_pattern_matches(pattern, text) && !strings_contain(found, text))
            LIST_PUSH(arena, found, arena_string(arena, text));
    }
}

bool embedded_find_strings(struct source *source, const struct strings *patterns,
                           struct strings *found, struct arena *arena)
{
    uint64_t offset;
    uint64_t size;
    if (!object_find_section(source, ".rodata", &offset, &size)) {
        offset = 0;
        size = source->size;
    }
    /* The end of one chunk is kept in front of the next, so the source is read strictly in order.
     */
    uint8_t *window = memory_resize(NULL, LONGEST_STRING + CHUNK, 1);
    size_t kept = 0;
    bool ok = true;
    for (uint64_t done = 0; ok && done < size; done += CHUNK) {
        size_t length = (size_t)MIN_OF(size - done, (uint64_t)CHUNK);
        struct error ignored;
        ok = source_read(source, offset + done, window + kept, length, &ignored);
        struct slice chunk = {window, ok ? kept + length : 0};
        LIST_EACH (pattern, patterns)
            find_in_chunk(chunk, *pattern, found, arena);
        kept = MIN_OF(chunk.size, (size_t)LONGEST_STRING);
        memmove(window, window + chunk.size - kept, kept);
    }
    free(window);
    return ok;
}
