#include "patcher/gpu/code/offload_bundle.h"
#include "tests/support/elf_kit.h"
#include "tests/support/gpu_kit.h"
#include "tests/support/world_kit.h"

/* Releases `content`. */
static const struct gpu_code *read_section(struct arena *arena, struct buffer *content)
{
    struct source source;
    source_open_slice(&source, file_with_section(arena, ".nv_fatbin", buffer_slice(content)));
    buffer_release(content);
    const struct gpu_code *code = gpu_code_read(&source, arena);
    assert_non_null(code);
    return code;
}

static void containers_are_read_across_padding(void **state)
{
    struct buffer content = {0};
    append_fat_binary(&content, "sm_80 sm_90a", 40);
    buffer_extend(&content, 24);
    append_fat_binary(&content, "", 0);
    append_fat_binary(&content, "sm_80 compute_100f", 3);
    buffer_extend(&content, 5);
    const struct gpu_code *code = read_section(*state, &content);

    assert_null(code->trouble);
    assert_int_equal(code->targets.count, 3);
    assert_text(code->targets.items[1].name, "sm_90a");
    assert_text(code->targets.items[2].name, "compute_100f");
    assert_int_equal(code->containers.count, 2);
    assert_int_equal(code->containers.items[0].targets, 3);
    assert_int_equal(code->containers.items[1].targets, 5);
    assert_int_equal(code->ptx_major, 8);
}

static void a_wrong_field_is_trouble(void **state)
{
    static const struct {
        size_t offset, length;
        uint8_t fill;
        const char *trouble;
    } cases[] = {
        {0, 1, 0x51, "a container is of an unknown kind"},
        {4, 1, 2, "a container is of an unknown kind"},
        {6, 2, 0, "a container is damaged"},
        {8, 8, 0xff, "a container is damaged"},
        {16 + 4, 12, 0, "a container is damaged"},
        {16 + 4, 12, 0xff, "a container is damaged"},
        {0, 16 + 2 * 64, 0, "a container is damaged"},
    };
    EACH_CASE (c, cases) {
        struct buffer content = {0};
        append_fat_binary(&content, "sm_80 sm_90", 0);
        memset(content.data + c->offset, c->fill, c->length);
        assert_text(read_section(*state, &content)->trouble, c->trouble);
    }
}

static void each_limit_is_exact(void **state)
{
    for (unsigned over = 0; over <= 1; over++) {
        struct buffer content = {0};
        for (unsigned i = 0; i < GPU_TARGET_LIMIT + over; i++)
            append_fat_binary(&content, arena_printf(*state, "sm_%u", 30 + i), 0);
        assert_text(read_section(*state, &content)->trouble,
                    over ? "it has more than the limit of 64 architectures" : NULL);

        for (unsigned i = 0; i < GPU_CONTAINER_LIMIT + over; i++)
            append_fat_binary(&content, "", 0);
        assert_text(read_section(*state, &content)->trouble,
                    over ? "it has more than the limit of 32768 containers" : NULL);

        append_fat_binary(&content, "", 0);
        buffer_extend(&content, 8 * (GPU_HEADER_LIMIT - 1 + over));
        assert_text(read_section(*state, &content)->trouble,
                    over ? "it has more than the limit of 262144 headers" : NULL);
    }
}

/* How often the file is read once the cache has seen it. */
static size_t later_reads(struct arena *arena, const char *section, struct slice content,
                          size_t piece, size_t containers)
{
    struct slice file = file_with_section(arena, section, content);
    struct header_cache cache = {0};
    feed_in_pieces(&cache, file, piece);
    struct source source;
    struct metered_source metered;
    source_open_slice(&source, file);
    metered_source_open(&metered, &source, 0);
    const struct gpu_code *code = header_cache_read_code(&cache, &metered.source, arena);
    header_cache_release(&cache);
    assert_null(code->trouble);
    assert_int_equal(code->containers.count, containers);
    return metered.reads;
}

static void append_plain_bundle(struct buffer *out)
{
    static const char directory[] = "__CLANG_OFFLOAD_BUNDLE__\1\0\0\0\0\0\0\0"
                                    "\0\x10\0\0\0\0\0\0\0\x20\0\0\0\0\0\0\x09\0\0\0\0\0\0\0"
                                    "x--gfx942";
    memcpy(buffer_extend(out, 3 * BUNDLE_ALIGNMENT), directory, sizeof directory);
}

static void the_cache_leaves_only_the_section_table_to_read(void **state)
{
    static const size_t pieces[] = {64, 4096, 1 << 20};
    enum { MANY = 50 };
    for (int is_amd = 0; is_amd <= 1; is_amd++) {
        const char *section = is_amd ? ".hip_fatbin" : ".nv_fatbin";
        struct buffer content = {0};
        size_t first = 0;
        for (size_t i = 0; i < MANY; i++) {
            if (is_amd)
                append_plain_bundle(&content);
            else
                append_fat_binary(&content, "sm_80 sm_90 compute_90", 8 * i);
            first = first ? first : content.size;
        }
        EACH_CASE (piece, pieces)
            assert_int_equal(
                later_reads(*state, section, buffer_slice(&content), *piece, MANY),
                later_reads(*state, section, (struct slice){content.data, first}, *piece, 1));
        buffer_release(&content);
    }
}

static void damage_reads_the_same_through_the_cache(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 2000; round++) {
        uint64_t seed = round;
        struct buffer content = {0};
        for (size_t left = 1 + seeded_below(&seed, 4); left; left--)
            append_fat_binary(&content, "sm_75 compute_80", seeded_below(&seed, 40));
        for (size_t left = seeded_below(&seed, 4); left; left--)
            seeded_fill(&seed, content.data + seeded_below(&seed, content.size), 1);
        exercise_section(".nv_fatbin", buffer_slice(&content));
        buffer_release(&content);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(containers_are_read_across_padding),
        SANDBOX_TEST(a_wrong_field_is_trouble),
        SANDBOX_TEST(each_limit_is_exact),
        SANDBOX_TEST(the_cache_leaves_only_the_section_table_to_read),
        SANDBOX_TEST(damage_reads_the_same_through_the_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
