#include <stdlib.h>

#include "tests/support/base_kit.h"
#include "tests/support/deflate_samples.h"
#include "tests/support/splice_kit.h"
#include "wheel/zip/inflater.h"
#include "wheel/zip/stream_source.h"

static bool is_a_block_end(const struct stream *stream, struct boundary wanted)
{
    struct inflater *inflater = inflater_open(stream, &zlib_decoder);
    struct boundary end = {0};
    struct error err;
    for (bool last = false; !last && end.bit < wanted.bit;)
        assert_true(inflater_skip_block(inflater, &end, &last, &err));
    inflater_close(inflater);
    return end.bit == wanted.bit && end.offset == wanted.offset;
}

static void try_checkpoints(const struct decoder *decoder)
{
    for (enum encoding encoding = 0; encoding < ENCODING_COUNT; encoding++) {
        uint64_t seed = encoding;
        struct buffer content = {0};
        struct buffer packed = {0};
        struct buffer read = {0};
        struct error err;
        sample_content(&seed, 1500000, &content);
        sample_deflate(&seed, encoding, buffer_slice(&content), &packed);
        struct stream stream = stream_of(buffer_slice(&packed), true, content.size);
        assert_true(stream_index(&stream, decoder, 100000, &read, &err));
        assert_in_range(stream.checkpoint_count, 4, 15);
        for (size_t i = 0; i < stream.checkpoint_count; i++) {
            struct checkpoint checkpoint = stream.checkpoints[i];
            assert_true(is_a_block_end(&stream, checkpoint.at));
            assert_memory_equal(checkpoint.window.data,
                                content.data + checkpoint.at.offset - WINDOW_SIZE, WINDOW_SIZE);
        }
        stream_release(&stream);
        buffer_release(&read);
        buffer_release(&packed);
        buffer_release(&content);
    }
}

static void try_faults(const struct decoder *decoder)
{
    static const struct {
        const char *packed;
        size_t packed_size, size;
        const char *cause; /* NULL: it is sound, and takes 5 bytes */
    } cases[] = {
        {"\x4b\x4c\x4a\x06\x00", 5, 3, NULL}, /* "abc" */
        {"\x4b\x4c\x4a\x06\x00 and some more bytes", 25, 3, NULL},
        {"\x4b\x4c\x4a\x06\x00", 5, 2, "more than its stated size"},
        {"\x4b\x4c\x4a\x06\x00", 5, 4, "less than its stated size"},
        {"\x4b\x4c\x4a\x06", 4, 3, "cut short"},
        {"\x4a\x4c\x4a\x06\x00", 5, 3, "cut short"}, /* no last block */
        {"", 0, 0, "cut short"},
        {"\x07\x00\x00\x00", 4, 3, "damaged"},                 /* block type 3 */
        {"\x01\x03\x00\x00\x00\x61\x62\x63", 8, 3, "damaged"}, /* a stored length unconfirmed */
        {"\x03\x02\x00", 3, 3, "damaged"},                     /* a copy from before the start */
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct slice packed = {(const uint8_t *)cases[i].packed, cases[i].packed_size};
        struct stream stream = stream_of(packed, true, cases[i].size);
        struct buffer content = {0};
        struct error err;
        bool ok = stream_index(&stream, decoder, 1, &content, &err);
        const char *cause = cases[i].cause;
        if (cause ? ok || !strstr(err.message, cause) : !ok || stream.packed_size != 5)
            fail_msg("case %zu: %s", i, ok ? "accepted" : err.message);
        buffer_release(&content);
        stream_release(&stream);
    }
}

static void zlib_stops_at_block_ends_and_names_each_fault(void **state)
{
    (void)state;
    try_checkpoints(&zlib_decoder);
    try_faults(&zlib_decoder);
}

static void isal_stops_where_zlib_sees_blocks_end_and_names_the_same_faults(void **state)
{
    (void)state;
#ifndef WHEELFIX_HAVE_ISAL
    skip();
#endif
    assert_ptr_not_equal(decoder_fastest(), &zlib_decoder); /* it passed the proof */
    try_checkpoints(decoder_fastest());
    try_faults(decoder_fastest());
}

static void a_source_gives_any_range_in_any_order(void **state)
{
    (void)state;
    enum { SIZE = 6000001, LONGEST = 200000 }; /* more than the cache holds */
    uint64_t seed = 1;
    struct buffer content = {0};
    struct buffer packed = {0};
    struct buffer read = {0};
    struct error err;
    sample_content(&seed, SIZE, &content);
    sample_deflate(&seed, ENCODING_MIXED, buffer_slice(&content), &packed);
    struct stream streams[] = {stream_of(buffer_slice(&packed), true, SIZE),
                               stream_of(buffer_slice(&content), false, SIZE)};
    assert_true(stream_index(&streams[0], decoder_fastest(), 300000, &read, &err));
    for (size_t i = 0; i < ARRAY_COUNT(streams); i++) {
        struct source source;
        stream_open_source(&streams[i], &source);
        for (unsigned round = 0; round < 400; round++) {
            size_t length = 1 + seeded_below(&seed, round % 2 ? 100 : LONGEST);
            size_t offset = round % 50 ? seeded_below(&seed, SIZE - length) : SIZE - length;
            assert_true(source_read(&source, offset, read.data, length, &err));
            assert_int_equal(memcmp(read.data, content.data + offset, length), 0);
        }
        source_close(&source);
        stream_release(&streams[i]);
    }
    buffer_release(&read);
    buffer_release(&packed);
    buffer_release(&content);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zlib_stops_at_block_ends_and_names_each_fault),
        cmocka_unit_test(isal_stops_where_zlib_sees_blocks_end_and_names_the_same_faults),
        cmocka_unit_test(a_source_gives_any_range_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
