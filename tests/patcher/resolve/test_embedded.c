#include "patcher/resolve/embedded.h"

#include "patcher/base/buffer.h"
#include "tests/support/elf_kit.h"
#include "tests/support/gpu_kit.h"
#include "tests/support/world_kit.h"

enum { CHUNK = 256 * 1024 };

/* An ELF file with one section, and `after` behind it. */
static struct source *with_section(struct arena *arena, const char *name, struct slice content,
                                   const char *after)
{
    struct slice file = file_with_section(arena, name, content);
    size_t size = SECTION_OFFSET + content.size + strlen(after) + 1;
    uint8_t *bytes = arena_alloc(arena, size, 1);
    memcpy(bytes, file.data, SECTION_OFFSET + content.size);
    memcpy(bytes + SECTION_OFFSET + content.size, after, strlen(after) + 1);
    struct source *source = ARENA_NEW(arena, struct source);
    source_open_slice(source, (struct slice){bytes, size});
    return source;
}

static const char *find(struct arena *arena, struct source *source, const char *patterns)
{
    struct strings wanted = words_of(arena, patterns);
    struct strings found = {0};
    assert_true(embedded_find_strings(source, &wanted, &found, arena));
    return strings_join(arena, &found, " ");
}

static void only_whole_strings_of_rodata_match(void **state)
{
    static const char text[] = "liba.so.1\0cannot open liba.so.2\0liba.so.1\0liba.so.x\0libb.so!";
    struct slice content = {(const uint8_t *)text, sizeof text};
    const char *patterns = "liba.so.[0-9]* libb.so";
    assert_text(find(*state, with_section(*state, ".rodata", content, "liba.so.3"), patterns),
                "liba.so.1 liba.so.2");
    /* Without the section, the whole file is searched. */
    assert_text(find(*state, with_section(*state, ".data", content, "liba.so.3"), patterns),
                "liba.so.1 liba.so.2 liba.so.3");
}

static void a_string_is_found_once_and_whole_across_a_border(void **state)
{
    static const char name[] = "libcudart.so.12";
    static uint8_t content[2 * CHUNK + sizeof name + 1];
    for (size_t border = CHUNK; border <= 2 * (size_t)CHUNK; border += CHUNK) {
        for (size_t at = border - sizeof name - 1; at <= border + 1; at++) {
            struct arena scratch = {0};
            memset(content, 0, sizeof content);
            memcpy(content + at, name, sizeof name);
            struct slice bytes = {content, sizeof content};
            assert_text(find(*state, with_section(&scratch, ".rodata", bytes, ""), "libcudart.so*"),
                        name);
            arena_release(&scratch);
        }
    }
}

static void a_failed_read_is_reported(void **state)
{
    struct metered_source metered;
    metered_source_open(&metered, with_section(*state, ".rodata", slice_of_string("a"), "a"), 1);
    struct strings wanted = words_of(*state, "a");
    assert_false(embedded_find_strings(&metered.source, &wanted, &(struct strings){0}, *state));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(only_whole_strings_of_rodata_match),
        SANDBOX_TEST(a_string_is_found_once_and_whole_across_a_border),
        SANDBOX_TEST(a_failed_read_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
