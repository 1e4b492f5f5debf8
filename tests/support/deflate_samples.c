#include "tests/support/deflate_samples.h"

#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

#include "tests/support/base_kit.h"
#include "wheel/zip/stream.h"

#define PICK(seed, choices) (choices)[seeded_below(seed, ARRAY_COUNT(choices))]

static void fill_stretch(uint64_t *seed, uint8_t *bytes, size_t at, size_t end)
{
    size_t kind = seeded_below(seed, 5);
    size_t distance =
        kind == 3 ? WINDOW_SIZE - seeded_below(seed, 300) : 1 + seeded_below(seed, 999);
    if (kind == 0)
        seeded_fill(seed, bytes + at, end - at);
    for (; kind && at < end; at++) {
        if (kind == 1)
            bytes[at] = (uint8_t)('a' + seeded_below(seed, 7));
        else if (kind != 2 && at >= distance)
            bytes[at] = bytes[at - distance];
    }
}

void sample_content(uint64_t *seed, size_t size, struct buffer *content)
{
    uint8_t *bytes = buffer_extend(content, size);
    for (size_t at = 0; at < size;) {
        size_t end = at + 1 + seeded_below(seed, 9000);
        end = MIN_OF(end, size);
        fill_stretch(seed, bytes, at, end);
        at = end;
    }
}

static void deflate_with_zlib(uint64_t *seed, enum encoding encoding, struct slice content,
                              struct buffer *packed)
{
    static const int strategies[] = {Z_DEFAULT_STRATEGY, Z_FIXED, Z_HUFFMAN_ONLY, Z_RLE};
    static const int flushes[] = {Z_BLOCK, Z_BLOCK, Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH};
    static const int levels[] = {0, 1, 6};
    size_t room = content.size * 2 + 1000;
    z_stream stream = {
        .next_in = content.data, .next_out = buffer_extend(packed, room), .avail_out = (uInt)room};
    int level = encoding == ENCODING_STORED ? 0 : 1 + (int)seeded_below(seed, 6);
    int block_size = 1 + (int)seeded_below(seed, 9); /* zlib's memLevel */
    assert_int_equal(deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, block_size,
                                  encoding == ENCODING_FIXED ? Z_FIXED : Z_DEFAULT_STRATEGY),
                     Z_OK);
    while (encoding == ENCODING_MIXED && stream.total_in < content.size) {
        size_t length = 1 + seeded_below(seed, 20000);
        stream.avail_in = (uInt)MIN_OF(length, content.size - stream.total_in);
        assert_int_equal(deflate(&stream, PICK(seed, flushes)), Z_OK);
        level = PICK(seed, levels);
        assert_int_equal(deflateParams(&stream, level, PICK(seed, strategies)), Z_OK);
    }
    stream.avail_in = (uInt)(content.size - stream.total_in);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    buffer_truncate(packed, packed->size - stream.avail_out);
    deflateEnd(&stream);
}

void sample_deflate(uint64_t *seed, enum encoding encoding, struct slice content,
                    struct buffer *packed)
{
    if (encoding != ENCODING_LIBDEFLATE) {
        deflate_with_zlib(seed, encoding, content, packed);
        return;
    }
    static const int levels[] = {1, 2, 6, 9, 10};
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(PICK(seed, levels));
    size_t start = packed->size;
    size_t room = libdeflate_deflate_compress_bound(compressor, content.size);
    size_t size = libdeflate_deflate_compress(compressor, content.data, content.size,
                                              buffer_extend(packed, room), room);
    assert_true(size > 0);
    buffer_truncate(packed, start + size);
    libdeflate_free_compressor(compressor);
}
