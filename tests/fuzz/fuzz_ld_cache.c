/* Any bytes as ld.so.cache. Each string in them is looked up as a name. An answer must be a whole
 * string of the input, and offering capability folders may change it only to a path in one. */
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/world/ld_cache.h"
#include "tests/support/fuzz_require.h"

enum { MOST_NAMES = 64 };

static bool is_string_of(struct slice bytes, const char *text)
{
    return slice_string(bytes, (uintptr_t)text - (uintptr_t)bytes.data) == text;
}

static void look_up(const struct ld_cache *cache, struct slice bytes, const char *name,
                    uint32_t flags, struct arena *arena)
{
    const char *folders[] = {"glibc-hwcaps/x86-64-v3", "tls"};
    const char *plain = ld_cache_find(cache, name, flags, &(struct strings){0});
    const char *best =
        ld_cache_find(cache, name, flags, &(struct strings){folders, ARRAY_COUNT(folders), 0});
    REQUIRE(!plain || (best && is_string_of(bytes, plain)));
    if (best == plain)
        return;
    REQUIRE(is_string_of(bytes, best));
    const char *folder = path_folder(arena, best);
    REQUIRE(text_ends(folder, "/glibc-hwcaps/x86-64-v3") || text_ends(folder, "/tls"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct slice bytes = {data, size};
    struct ld_cache cache;
    ld_cache_parse(&cache, bytes, &arena);
    size_t names = 0;
    /* The strings come last. */
    for (size_t at = size; at-- > 0 && names < MOST_NAMES;) {
        const char *name = slice_string(bytes, at);
        if (!name || !*name || (at > 0 && data[at - 1] != 0 && data[at - 1] != '/'))
            continue;
        names++;
        look_up(&cache, bytes, name, 0x303, &arena);
        look_up(&cache, bytes, name, 3, &arena);
    }
    arena_release(&arena);
    return 0;
}
