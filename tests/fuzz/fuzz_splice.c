/* Sixteen bytes that describe a patch, then any bytes as a deflate stream. Where zlib takes the
 * stream, the splice must satisfy splice_judge. Where it does not, reading and splicing it may fail
 * but must not crash. */
#define ZLIB_CONST
#include <zlib.h>

#include "patcher/base/memory.h"
#include "tests/support/fuzz_require.h"
#include "tests/support/splice_kit.h"
#include "wheel/zip/splice.h"

enum { OVERWRITES = 3, SPACING_AT = 12, TAIL_AT = 13, HEAD_SIZE = 16, CONTENT_LIMIT = 160 << 10 };

/* Whether the stream is whole. `*used` counts its bytes. */
static bool inflate_with_zlib(struct slice packed, struct buffer *content, size_t *used)
{
    z_stream stream = {.next_in = packed.data,
                       .avail_in = (uInt)packed.size,
                       .next_out = buffer_extend(content, CONTENT_LIMIT),
                       .avail_out = CONTENT_LIMIT};
    REQUIRE(inflateInit2(&stream, -MAX_WBITS) == Z_OK);
    bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END;
    buffer_truncate(content, stream.total_out);
    *used = stream.total_in;
    inflateEnd(&stream);
    return whole;
}

static void read_patch(struct patch *patch, struct slice input, size_t content_size)
{
    for (size_t i = 0; content_size && i < OVERWRITES; i++) {
        const uint8_t *field = input.data + 4 * i;
        size_t offset = (size_t)(field[0] | field[1] << 8 | field[2] << 16) % content_size;
        size_t length = MIN_OF(MIN_OF(field[3], input.size), content_size - offset);
        patch_overwrite(patch, offset, input.data, length);
    }
    buffer_append(&patch->tail, input.data, MIN_OF(input.data[TAIL_AT], input.size));
}

static void try_damaged(struct slice packed, size_t size, const struct patch *patch,
                        uint64_t spacing)
{
    struct stream stream = stream_of(packed, true, size);
    struct stream spliced = {0};
    struct buffer content = {0};
    struct spool *spool = spool_open("", SIZE_MAX);
    struct error err;
    uint32_t crc = 0;
    stream_index(&stream, decoder_fastest(), spacing, &content, &err);
    splice_apply(&spliced, &crc, &stream, patch, spool, &err);
    spool_close(spool);
    buffer_release(&content);
    stream_release(&spliced);
    stream_release(&stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size <= HEAD_SIZE)
        return 0;
    struct slice packed = {data + HEAD_SIZE, size - HEAD_SIZE};
    uint64_t spacing = 1 + (uint64_t)data[SPACING_AT] * 256;
    struct buffer content = {0};
    struct buffer spliced = {0};
    struct patch patch = {0};
    size_t used;
    bool whole = inflate_with_zlib(packed, &content, &used);
    read_patch(&patch, (struct slice){data, size}, content.size);
    if (whole) {
        packed.size = used;
        const char *problem =
            splice_judge(packed, buffer_slice(&content), &patch, spacing, &spliced);
        if (problem)
            fprintf(stderr, "%s\n", problem);
        REQUIRE(!problem);
    } else {
        try_damaged(packed, content.size + data[HEAD_SIZE - 1], &patch, spacing);
    }
    patch_release(&patch);
    buffer_release(&spliced);
    buffer_release(&content);
    return 0;
}
