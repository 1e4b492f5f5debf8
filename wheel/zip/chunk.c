/* libdeflate is three times as fast as zlib, but writes whole streams only. One can be continued
 * after two changes: its last block loses the bit that marks it as the last, and an empty stored
 * block follows, which pads the stream to a whole byte. Only inflating shows where that last block
 * starts and ends, which costs about a tenth of what compressing does. */
#include "wheel/zip/chunk.h"

#include <assert.h>
#include <libdeflate.h>
#include <stdlib.h>

#include "patcher/base/memory.h"
#include "wheel/zip/inflater.h"

enum {
    /* libdeflate ends a block after about 300,000 bytes of content at most. A longer one would only
     * cost time. */
    LONGEST_BLOCK = 320000,
    SKIP_SIZE = 256 << 10,
    STORED_HEADER_BITS = 3,
};

/* What follows the header of an empty stored block: the length, and its complement. */
static const uint8_t empty_length[] = {0x00, 0x00, 0xff, 0xff};

struct chunk_compressor {
    struct libdeflate_compressor *libdeflate;
    uint8_t *packed, *skipped;
    size_t room;
};

struct chunk_compressor *chunk_compressor_open(size_t size_limit, int level)
{
    struct chunk_compressor *compressor = memory_alloc(1, sizeof *compressor);
    compressor->libdeflate = libdeflate_alloc_compressor(level);
    if (!compressor->libdeflate)
        memory_exhausted();
    compressor->room = libdeflate_deflate_compress_bound(compressor->libdeflate, size_limit);
    compressor->packed = memory_resize(NULL, compressor->room + 1 + sizeof empty_length, 1);
    compressor->skipped = memory_resize(NULL, SKIP_SIZE, 1);
    return compressor;
}

/* The fastest decoder leaves a checkpoint near the end, from which zlib can go block by block. */
static bool mark_near_end(struct stream *stream, uint8_t *skipped, struct error *err)
{
    if (stream->size < 2 * LONGEST_BLOCK)
        return true;
    struct inflater *inflater =
        inflater_open_indexing(stream, decoder_fastest(), stream->size - LONGEST_BLOCK);
    bool ok = true;
    for (uint64_t at = 0; ok && at < stream->size && !stream->checkpoint_count; at += SKIP_SIZE)
        ok = inflater_read(inflater, skipped, (size_t)MIN_OF(stream->size - at, SKIP_SIZE), err);
    inflater_close(inflater);
    return ok;
}

static bool find_last_block(struct stream *stream, uint8_t *skipped, struct boundary *start,
                            struct boundary *end, struct error *err)
{
    if (!mark_near_end(stream, skipped, err))
        return false;
    struct checkpoint nearest = stream_checkpoint_before(stream, stream->size);
    struct inflater *inflater = inflater_open(stream, &zlib_decoder);
    inflater_jump(inflater, nearest);
    *end = nearest.at;
    bool ok = true;
    for (bool last = false; ok && !last;) {
        *start = *end;
        ok = inflater_skip_block(inflater, end, &last, err);
    }
    inflater_close(inflater);
    return ok;
}

/* Returns the new size. */
static size_t leave_open(uint8_t *packed, struct boundary start, struct boundary end)
{
    packed[start.bit / 8] &= (uint8_t) ~(1U << start.bit % 8);
    unsigned kept = end.bit % 8 ? packed[end.bit / 8] & ((1U << end.bit % 8) - 1) : 0;
    packed[end.bit / 8] = (uint8_t)kept;
    packed[end.bit / 8 + 1] = 0;
    size_t size = (size_t)(end.bit + STORED_HEADER_BITS + 7) / 8;
    memcpy(packed + size, empty_length, sizeof empty_length);
    return size + sizeof empty_length;
}

bool chunk_compress(struct chunk_compressor *compressor, struct slice content, bool last,
                    struct slice *packed, struct error *err)
{
    size_t size = libdeflate_deflate_compress(compressor->libdeflate, content.data, content.size,
                                              compressor->packed, compressor->room);
    assert(size > 0);
    *packed = (struct slice){compressor->packed, size};
    if (last)
        return true;

    struct stream stream = {.deflated = true, .size = content.size};
    stream_append(&stream, (struct extent){.data = compressor->packed, .size = size});
    struct boundary start;
    struct boundary end;
    bool ok = find_last_block(&stream, compressor->skipped, &start, &end, err);
    if (ok)
        packed->size = leave_open(compressor->packed, start, end);
    stream_release(&stream);
    return ok;
}

void chunk_compressor_close(struct chunk_compressor *compressor)
{
    if (!compressor)
        return;
    libdeflate_free_compressor(compressor->libdeflate);
    free(compressor->packed);
    free(compressor->skipped);
    free(compressor);
}
