#include <libdeflate.h>
#include <stdlib.h>

#include "tests/support/base_kit.h"
#include "tests/support/deflate_samples.h"
#include "tests/support/splice_kit.h"
#include "wheel/zip/cuts.h"
#include "wheel/zip/splice.h"

struct sample {
    struct buffer content, packed, spliced;
    struct patch patch;
};

static struct sample sample_make(uint64_t *seed, enum encoding encoding, size_t size)
{
    struct sample sample = {0};
    sample_content(seed, size, &sample.content);
    sample_deflate(seed, encoding, buffer_slice(&sample.content), &sample.packed);
    return sample;
}

static const char *sample_judge(struct sample *sample, uint64_t spacing)
{
    buffer_truncate(&sample->spliced, 0);
    return splice_judge(buffer_slice(&sample->packed), buffer_slice(&sample->content),
                        &sample->patch, spacing, &sample->spliced);
}

static void sample_release(struct sample *sample)
{
    buffer_release(&sample->content);
    buffer_release(&sample->packed);
    buffer_release(&sample->spliced);
    patch_release(&sample->patch);
}

static void random_patch(uint64_t *seed, size_t size, struct patch *patch)
{
    uint8_t bytes[70000];
    for (size_t left = size ? seeded_below(seed, 5) : 0; left; left--) {
        size_t length = 1 + seeded_below(seed, seeded_below(seed, 12) ? 100 : sizeof bytes);
        length = MIN_OF(length, size);
        size_t places[] = {0, size - length, seeded_below(seed, size - length + 1)};
        size_t choice = seeded_below(seed, 8);
        seeded_fill(seed, bytes, length);
        patch_overwrite(patch, places[MIN_OF(choice, 2)], bytes, length);
    }
    if (seeded_below(seed, 3))
        sample_content(seed, seeded_below(seed, 50000), &patch->tail);
}

static void any_patch_in_any_stream_inflates_to_the_patched_bytes(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 250; round++) {
        uint64_t seed = round;
        size_t size = seeded_below(&seed, round % 7 ? 500000 : 40);
        struct sample sample = sample_make(&seed, (enum encoding)(round % ENCODING_COUNT), size);
        random_patch(&seed, size, &sample.patch);
        const char *problem = sample_judge(&sample, 1 + seeded_below(&seed, 60000));
        if (problem)
            fail_msg("seed %d: %s", (int)round, problem);
        sample_release(&sample);
    }
}

static struct cuts cuts_of(const struct sample *sample, struct arena *arena)
{
    struct stream stream = stream_of(buffer_slice(&sample->packed), true, sample->content.size);
    struct cuts cuts;
    struct error err;
    assert_true(cuts_find(&cuts, &stream, &sample->patch, arena, &err));
    stream_release(&stream);
    return cuts;
}

static void kept_blocks_are_never_shifted_whatever_bit_they_start_at(void **state)
{
    uint64_t seed = 1;
    struct sample sample = sample_make(&seed, ENCODING_MIXED, 600000);
    unsigned places_seen = 0;
    for (size_t offset = 0; offset < 500000; offset += 5000) {
        patch_release(&sample.patch);
        patch_overwrite(&sample.patch, offset, "new", 3);
        uint64_t resume = cuts_of(&sample, *state).items[0].end.bit;
        if (places_seen & 1U << resume % 8)
            continue;
        places_seen |= 1U << resume % 8;
        assert_null(sample_judge(&sample, 50000));
        size_t kept = sample.packed.size - (size_t)(resume + 7) / 8;
        assert_memory_equal(sample.spliced.data + sample.spliced.size - kept,
                            sample.packed.data + sample.packed.size - kept, kept);
    }
    assert_int_equal(places_seen, 0xff);
    sample_release(&sample);
}

static void a_cut_ends_exactly_one_window_after_the_last_changed_byte(void **state)
{
    uint64_t seed = 2;
    struct sample sample = sample_make(&seed, ENCODING_MIXED, 400000);
    patch_overwrite(&sample.patch, 100000, "x", 1);
    uint64_t boundary = cuts_of(&sample, *state).items[0].end.offset;
    for (unsigned closer = 0; closer < 2; closer++) {
        patch_release(&sample.patch);
        patch_overwrite(&sample.patch, boundary - WINDOW_SIZE - 1 + closer, "x", 1);
        assert_int_equal(cuts_of(&sample, *state).items[0].end.offset > boundary, closer);
    }
    sample_release(&sample);
}

static void a_small_patch_recompresses_little(void **state)
{
    uint64_t seed = 3;
    struct sample sample = sample_make(&seed, ENCODING_MIXED, 3000000);
    patch_overwrite(&sample.patch, 64, "header", 6);
    patch_overwrite(&sample.patch, 70, "beside it", 9);
    patch_overwrite(&sample.patch, 1500000, "dynamic", 7);
    buffer_append_string(&sample.patch.tail, "tail");
    struct cuts cuts = cuts_of(&sample, *state);
    assert_int_equal(cuts.count, 3);
    LIST_EACH (cut, &cuts) {
        assert_true(cut->end.offset - cut->start.offset < 80000);
        assert_int_equal(cut->last, cut == &cuts.items[2]);
    }
    sample_release(&sample);
}

static void a_stream_of_one_block_is_recompressed_whole(void **state)
{
    uint64_t seed = 4;
    struct sample sample = {0};
    buffer_extend(&sample.content, 200000);
    sample_deflate(&seed, ENCODING_LIBDEFLATE, buffer_slice(&sample.content), &sample.packed);
    patch_overwrite(&sample.patch, 100000, "x", 1);
    struct cuts cuts = cuts_of(&sample, *state);
    assert_true(cuts.count == 1 && cuts.items[0].start.bit == 0 && cuts.items[0].last);
    assert_null(sample_judge(&sample, 1000));
    sample_release(&sample);
}

static void a_stored_member_stays_stored(void **state)
{
    (void)state;
    struct stream old = stream_of(slice_of_string("a stored member"), false, 15);
    struct patch patch = {0};
    patch_overwrite(&patch, 0, "A", 1);
    patch_overwrite(&patch, 9, "MEMBER", 6);
    buffer_append_string(&patch.tail, " grows");
    struct stream spliced;
    struct error err;
    uint32_t crc = libdeflate_crc32(0, "a stored member", 15);
    assert_true(splice_apply(&spliced, &crc, &old, &patch, NULL, &err));

    char text[22] = "";
    assert_true(!spliced.deflated && spliced.size == 21 && spliced.packed_size == 21);
    assert_true(stream_read_packed(&spliced, 0, text, 21, &err));
    assert_string_equal(text, "A stored MEMBER grows");
    assert_int_equal(crc, libdeflate_crc32(0, text, 21));
    stream_release(&spliced);
    stream_release(&old);
    patch_release(&patch);
}

static void past_its_budget_the_spool_uses_a_file_and_removes_it(void **state)
{
    struct spool *spool = spool_open("out.whl", 6);
    struct stream stream = {0};
    struct error err;
    assert_true(spool_append(spool, slice_of_string("kept "), &stream, &err));
    assert_string_equal(sandbox_names(*state, "."), "");
    assert_true(spool_append(spool, slice_of_string("and "), &stream, &err));
    assert_true(spool_append(spool, slice_of_string("spilt"), &stream, &err));
    assert_string_not_equal(sandbox_names(*state, "."), "");

    char text[15] = "";
    assert_true(stream_read_packed(&stream, 0, text, 14, &err));
    assert_string_equal(text, "kept and spilt");
    spool_close(spool);
    assert_string_equal(sandbox_names(*state, "."), "");
    stream_release(&stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_patch_in_any_stream_inflates_to_the_patched_bytes),
        SANDBOX_TEST(kept_blocks_are_never_shifted_whatever_bit_they_start_at),
        SANDBOX_TEST(a_cut_ends_exactly_one_window_after_the_last_changed_byte),
        SANDBOX_TEST(a_small_patch_recompresses_little),
        SANDBOX_TEST(a_stream_of_one_block_is_recompressed_whole),
        cmocka_unit_test(a_stored_member_stays_stored),
        SANDBOX_TEST(past_its_budget_the_spool_uses_a_file_and_removes_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
