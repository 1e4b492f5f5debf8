#include "patcher/world/ld_cache.h"

#include "patcher/base/buffer.h"
#include "patcher/base/path.h"
#include "tests/support/world_kit.h"

enum { X86_64 = 0x303, AARCH64 = 0xa03, I386 = 3, I386_WITHOUT_LIBC = 1 };
#define NAMED_FOLDER (UINT64_C(1) << 62)

static const struct {
    uint32_t flags;
    const char *path;
    uint64_t capabilities;
} ENTRIES[] = {
    {X86_64, "/lib/glibc-hwcaps/v2/liba.so", NAMED_FOLDER},
    {X86_64, "/lib/glibc-hwcaps/v3/liba.so", NAMED_FOLDER},
    {X86_64, "/first/liba.so", 0},
    {X86_64, "/second/liba.so", 0},
    {I386, "/lib32/liba.so", 0},
    {I386_WITHOUT_LIBC, "/lib32/libb.so", 0},
    {X86_64, "/lib/glibc-hwcaps/v3/libc.so", NAMED_FOLDER},
    {X86_64, "/last/libd.so", 0},
};

static void append_number(struct buffer *out, size_t number)
{
    buffer_append(out, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

/* With `old_count` entries in the older table before it, and padding up to `alignment`. */
static struct buffer make_cache(size_t old_count, size_t alignment)
{
    struct buffer out = {0};
    if (old_count) {
        buffer_append(&out, "ld.so-1.7.0", 12);
        append_number(&out, old_count);
        buffer_extend(&out, old_count * 12);
        buffer_extend(&out, out.size % alignment);
    }
    buffer_append_string(&out, "glibc-ld.so.cache1.1");
    append_number(&out, ARRAY_COUNT(ENTRIES));
    buffer_extend(&out, 24);
    size_t at = 48 + 24 * ARRAY_COUNT(ENTRIES);
    EACH_CASE (entry, ENTRIES) {
        append_number(&out, entry->flags);
        append_number(&out, at + (size_t)(path_name(entry->path) - entry->path));
        append_number(&out, at);
        append_number(&out, 0);
        buffer_append(&out, &entry->capabilities, sizeof entry->capabilities);
        at += strlen(entry->path) + 1;
    }
    EACH_CASE (entry, ENTRIES)
        buffer_append(&out, entry->path, strlen(entry->path) + 1);
    return out;
}

static const char *find(struct arena *arena, struct slice bytes, const char *name, uint32_t flags,
                        const char *subfolders)
{
    struct ld_cache cache;
    ld_cache_parse(&cache, bytes, arena);
    struct strings folders = words_of(arena, subfolders);
    return ld_cache_find(&cache, name, flags, &folders);
}

static void each_format_gives_the_loaders_choice(void **state)
{
    static const struct {
        const char *name;
        uint32_t flags;
        const char *subfolders, *path;
    } cases[] = {
        {"liba.so", X86_64, "", "/first/liba.so"},
        {"liba.so", X86_64, "glibc-hwcaps/v3 glibc-hwcaps/v2", "/lib/glibc-hwcaps/v3/liba.so"},
        {"liba.so", X86_64, "glibc-hwcaps/v4 glibc-hwcaps/v2", "/lib/glibc-hwcaps/v2/liba.so"},
        {"liba.so", X86_64, "hwcaps/v2", "/first/liba.so"},
        {"liba.so", I386, "glibc-hwcaps/v2", "/lib32/liba.so"},
        {"liba.so", AARCH64, "", NULL},
        {"libb.so", I386, "", "/lib32/libb.so"},
        {"libb.so", X86_64, "", NULL},
        {"libc.so", X86_64, "glibc-hwcaps/v2", NULL},
        {"libz.so", X86_64, "", NULL},
    };
    static const size_t formats[][2] = {{0, 8}, {2, 8}, {3, 8}, {3, 4}};
    EACH_CASE (format, formats) {
        struct buffer bytes = make_cache((*format)[0], (*format)[1]);
        EACH_CASE (c, cases)
            assert_text(find(*state, buffer_slice(&bytes), c->name, c->flags, c->subfolders),
                        c->path);
        buffer_release(&bytes);
    }
}

static void a_cut_cache_keeps_the_entries_that_are_whole(void **state)
{
    struct buffer bytes = make_cache(3, 8);
    const char *first = memmem(bytes.data, bytes.size, "/first", 6);
    size_t enough = (size_t)(first - buffer_text(&bytes)) + sizeof "/first/liba.so";
    for (size_t size = 0; size < bytes.size; size++) {
        struct slice cut = {bytes.data, size};
        assert_text(find(*state, cut, "liba.so", X86_64, ""), size < enough ? NULL : first);
        assert_null(find(*state, cut, "libd.so", X86_64, ""));
    }
    buffer_release(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(each_format_gives_the_loaders_choice),
        SANDBOX_TEST(a_cut_cache_keeps_the_entries_that_are_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
