#include "patcher/base/patch.h"

#include "tests/support/base_kit.h"

enum { OLD_SIZE = 200, MOST_TAIL = 30, SEEDS = 500 };

/* A patch, and what it should give, worked out byte by byte. */
struct example {
    uint8_t old[OLD_SIZE];
    uint8_t expected[OLD_SIZE + MOST_TAIL];
    bool written[OLD_SIZE];
    struct patch patch;
};

static void example_make(struct example *example, uint64_t *seed)
{
    *example = (struct example){0};
    seeded_fill(seed, example->old, OLD_SIZE);
    memcpy(example->expected, example->old, OLD_SIZE);
    for (size_t left = seeded_below(seed, 25); left; left--) {
        size_t length = seeded_below(seed, left % 8 ? 10 : 90);
        size_t offset = seeded_below(seed, OLD_SIZE - length + 1);
        seeded_fill(seed, example->expected + offset, length);
        memset(example->written + offset, true, length);
        patch_overwrite(&example->patch, offset, example->expected + offset, length);
    }
    size_t tail = seeded_below(seed, MOST_TAIL + 1);
    seeded_fill(seed, example->expected + OLD_SIZE, tail);
    if (tail)
        buffer_append(&example->patch.tail, example->expected + OLD_SIZE, tail);
}

static void overwrites_are_sorted_apart_and_cover_only_what_was_written(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < SEEDS; round++) {
        uint64_t seed = round;
        struct example example;
        example_make(&example, &seed);
        bool covered[OLD_SIZE] = {0};
        for (size_t i = 0; i < example.patch.count; i++) {
            const struct overwrite *at = &example.patch.overwrites[i];
            assert_true(at->bytes.size > 0 && range_fits(at->offset, at->bytes.size, OLD_SIZE));
            assert_true(i == 0 || at[-1].offset + at[-1].bytes.size < at->offset);
            assert_memory_equal(at->bytes.data, example.expected + at->offset, at->bytes.size);
            memset(covered + at->offset, true, at->bytes.size);
        }
        assert_memory_equal(covered, example.written, OLD_SIZE);
        patch_release(&example.patch);
    }
}

static void a_chunk_gets_its_own_overwrites_and_no_others(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < SEEDS; round++) {
        uint64_t seed = round;
        struct example example;
        example_make(&example, &seed);
        size_t offset = seeded_below(&seed, OLD_SIZE + 1);
        size_t length = seeded_below(&seed, OLD_SIZE - offset + 1);
        uint8_t wanted[OLD_SIZE];
        memcpy(wanted, example.old, OLD_SIZE);
        memcpy(wanted + offset, example.expected + offset, length);
        patch_apply_to_chunk(&example.patch, offset, example.old + offset, length);
        assert_memory_equal(example.old, wanted, OLD_SIZE);
        patch_release(&example.patch);
    }
}

static void the_patched_source_reads_right_at_any_offset(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < SEEDS; round++) {
        uint64_t seed = round;
        struct example example;
        example_make(&example, &seed);
        struct source old;
        struct source patched;
        source_open_slice(&old, (struct slice){example.old, OLD_SIZE});
        patch_open_source(&patched, &old, &example.patch);
        size_t size = OLD_SIZE + example.patch.tail.size;
        assert_int_equal(patched.size, size);
        for (size_t offset = 0; offset <= size; offset++) {
            uint8_t got[sizeof example.expected];
            struct error err;
            size_t length = seeded_below(&seed, size - offset + 1);
            assert_true(source_read(&patched, offset, got, length, &err));
            assert_memory_equal(got, example.expected + offset, length);
        }
        source_close(&patched);
        assert_int_equal(old.size, OLD_SIZE);
        patch_release(&example.patch);
    }
}

static void offsets_beyond_four_gigabytes_are_kept_whole(void **state)
{
    (void)state;
    const uint64_t far = (uint64_t)5 << 32;
    struct patch patch = {0};
    patch_overwrite(&patch, far + 1, "AB", 2);
    patch_overwrite(&patch, 0, "zzzz", 4);
    uint8_t chunk[] = "....";
    patch_apply_to_chunk(&patch, far, chunk, 4);
    assert_memory_equal(chunk, ".AB.", sizeof chunk);
    patch_release(&patch);
    assert_int_equal(patch.count, 0);
    patch_release(&patch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overwrites_are_sorted_apart_and_cover_only_what_was_written),
        cmocka_unit_test(a_chunk_gets_its_own_overwrites_and_no_others),
        cmocka_unit_test(the_patched_source_reads_right_at_any_offset),
        cmocka_unit_test(offsets_beyond_four_gigabytes_are_kept_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
