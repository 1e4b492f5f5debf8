/* A deflate block is decoded from its own bits and from the 32 KiB of content before it. A patch
 * moves nothing, so a block stays good unless it holds a changed byte or starts less than 32 KiB
 * after one. The others are cut out, and their content is compressed afresh, with the patched
 * 32 KiB before it as the dictionary. A tail replaces the last block in the same way. A stream of
 * one block is one cut, which makes plain recompression the worst case rather than a second path.
 *
 * Blocks start at any bit. At the start of a cut, the compressor is primed with the bits of the
 * byte that the kept block ends in. At its end, empty blocks are added until the next bit has the
 * place in its byte that it had before. So the kept blocks are never shifted: they are ranges of
 * the input file, and the padding inside the stored ones among them is still right. */
#include "wheel/zip/splice.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "wheel/zip/cuts.h"
#include "wheel/zip/decoder.h"
#include "wheel/zip/stream_source.h"

enum { LEVEL = 6, MEMORY_LEVEL = 8, CHUNK_SIZE = 128 << 10 };

struct splicer {
    const struct stream *old;
    struct stream *spliced;
    struct spool *spool;
    struct source before, after; /* the content without and with the patch */
    uint8_t *content, *packed;   /* CHUNK_SIZE each */
};

/* A CRC is linear, so each overwrite changes it by an amount that the bytes around do not affect.
 */
static bool patch_crc(struct splicer *splicer, const struct patch *patch, uint32_t *crc,
                      struct error *err)
{
    const struct decoder *decoder = decoder_fastest();
    for (const struct overwrite *it = patch->overwrites;
         it && it < patch->overwrites + patch->count; it++) {
        uint32_t was = 0;
        for (size_t done = 0; done < it->bytes.size; done += CHUNK_SIZE) {
            size_t length = MIN_OF(it->bytes.size - done, (size_t)CHUNK_SIZE);
            if (!source_read(&splicer->before, it->offset + done, splicer->content, length, err))
                return false;
            was = decoder->crc(was, splicer->content, length);
        }
        uint64_t following = splicer->old->size - it->offset - it->bytes.size;
        uint32_t change = was ^ decoder->crc(0, it->bytes.data, it->bytes.size);
        *crc ^= (uint32_t)crc32_combine(change, 0, (z_off_t)following);
    }
    *crc = decoder->crc(*crc, patch->tail.data, patch->tail.size);
    return true;
}

static void append_memory(struct stream *stream, const struct buffer *bytes)
{
    stream_append(stream, (struct extent){.data = bytes->data, .size = bytes->size});
}

static void splice_stored(struct stream *spliced, const struct stream *old,
                          const struct patch *patch)
{
    for (size_t i = 0; i < patch->count; i++) {
        stream_append_range(spliced, old, spliced->packed_size, patch->overwrites[i].offset);
        append_memory(spliced, &patch->overwrites[i].bytes);
    }
    stream_append_range(spliced, old, spliced->packed_size, old->size);
    append_memory(spliced, &patch->tail);
}

/* Room for the longest filler: the odd block and three fixed ones. */
struct bits {
    uint8_t bytes[17];
    unsigned count;
};

static void put_bits(struct bits *bits, unsigned value, unsigned count)
{
    for (; count; count--, value >>= 1, bits->count++)
        bits->bytes[bits->count / 8] |= (uint8_t)((value & 1) << bits->count % 8);
}

/* An empty dynamic block of 95 bits. All three of its codes are complete, with two symbols of one
 * bit each, because inflaters differ on which incomplete codes they take. See RFC 1951, 3.2.7. */
static void put_odd_block(struct bits *bits)
{
    enum { ALL_LENGTHS = 19, PLACE_OF_18 = 2, PLACE_OF_1 = 17 };
    put_bits(bits, 0, 1); /* not the last block */
    put_bits(bits, 2, 2); /* dynamic */
    put_bits(bits, 257 - 257, 5);
    put_bits(bits, 2 - 1, 5);
    put_bits(bits, ALL_LENGTHS - 4, 4);
    for (unsigned place = 0; place < ALL_LENGTHS; place++) /* 0 is "length 1", 1 is "zeros" */
        put_bits(bits, place == PLACE_OF_18 || place == PLACE_OF_1, 3);
    put_bits(bits, 0, 1);                   /* the literal 0 has length 1, */
    put_bits(bits, 1 | (138 - 11) << 1, 8); /* the other 255 are unused, */
    put_bits(bits, 1 | (117 - 11) << 1, 8);
    put_bits(bits, 0, 3); /* and the end of the block and both distances have length 1 */
    put_bits(bits, 1, 1); /* the end of the block */
}

static bool read_byte_at(const struct splicer *splicer, uint64_t bit, uint8_t *byte,
                         struct error *err)
{
    return stream_read_packed(splicer->old, bit / 8, byte, 1, err);
}

/* From a byte boundary to the old stream's `bit`, with the rest of the byte that holds it. */
static bool append_filler(struct splicer *splicer, uint64_t bit, struct error *err)
{
    unsigned place = bit % 8;
    uint8_t shared;
    if (place == 0)
        return true;
    if (!read_byte_at(splicer, bit, &shared, err))
        return false;
    struct bits bits = {0};
    if (place % 2)
        put_odd_block(&bits);
    while (bits.count % 8 != place)
        put_bits(&bits, 1 << 1, 10); /* an empty fixed block */
    put_bits(&bits, (unsigned)shared >> place, 8 - place);
    return spool_append(splicer->spool, (struct slice){bits.bytes, bits.count / 8},
                        splicer->spliced, err);
}

static bool start_deflating(struct splicer *splicer, z_stream *deflater, struct boundary at,
                            struct error *err)
{
    uint8_t shared;
    size_t window = (size_t)MIN_OF(at.offset, WINDOW_SIZE);
    if (!read_byte_at(splicer, at.bit, &shared, err)
        || !source_read(&splicer->after, at.offset - window, splicer->content, window, err))
        return false;
    deflateSetDictionary(deflater, splicer->content, (uInt)window);
    deflatePrime(deflater, (int)(at.bit % 8), shared);
    return true;
}

static bool deflate_chunk(struct splicer *splicer, z_stream *deflater, size_t length, int flush,
                          struct error *err)
{
    deflater->next_in = splicer->content;
    deflater->avail_in = (uInt)length;
    do {
        deflater->next_out = splicer->packed;
        deflater->avail_out = CHUNK_SIZE;
        deflate(deflater, flush);
        struct slice packed = {splicer->packed, CHUNK_SIZE - deflater->avail_out};
        if (!spool_append(splicer->spool, packed, splicer->spliced, err))
            return false;
    } while (deflater->avail_out == 0);
    return true;
}

static bool recompress(struct splicer *splicer, const struct cut *cut, struct error *err)
{
    z_stream deflater = {0};
    if (deflateInit2(&deflater, LEVEL, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY)
        != Z_OK)
        memory_exhausted();
    uint64_t end = cut->last ? splicer->after.size : cut->end.offset;
    bool ok = start_deflating(splicer, &deflater, cut->start, err);
    for (uint64_t at = cut->start.offset; ok && at < end; at += CHUNK_SIZE) {
        size_t length = (size_t)MIN_OF(end - at, CHUNK_SIZE);
        ok = source_read(&splicer->after, at, splicer->content, length, err)
          && deflate_chunk(splicer, &deflater, length, Z_NO_FLUSH, err);
    }
    ok = ok && deflate_chunk(splicer, &deflater, 0, cut->last ? Z_FINISH : Z_SYNC_FLUSH, err);
    deflateEnd(&deflater);
    return ok && (cut->last || append_filler(splicer, cut->end.bit, err));
}

/* Keeps the old stream between two bits, with its checkpoints. The bytes that it shares with a
 * neighbouring cut are written with that cut. */
static void keep_blocks(struct splicer *splicer, uint64_t start, uint64_t end, size_t *checkpoint)
{
    const struct stream *old = splicer->old;
    uint64_t first_byte = (start + 7) / 8;
    uint64_t new_first_byte = splicer->spliced->packed_size;
    stream_append_range(splicer->spliced, old, first_byte, end / 8);
    for (; *checkpoint < old->checkpoint_count; ++*checkpoint) {
        struct checkpoint moved = old->checkpoints[*checkpoint];
        if (moved.at.bit >= end)
            break;
        if (moved.at.bit < start)
            continue;
        moved.at.bit = moved.at.bit + new_first_byte * 8 - first_byte * 8;
        stream_add_checkpoint(splicer->spliced, moved);
    }
}

static bool splice_deflated(struct splicer *splicer, const struct patch *patch, struct error *err)
{
    struct arena arena = {0};
    struct cuts cuts;
    bool ok = cuts_find(&cuts, splicer->old, patch, &arena, err);
    uint64_t reached = 0;
    size_t checkpoint = 0;
    for (size_t i = 0; ok && i < cuts.count; i++) {
        keep_blocks(splicer, reached, cuts.items[i].start.bit, &checkpoint);
        ok = recompress(splicer, &cuts.items[i], err);
        reached = cuts.items[i].end.bit;
    }
    if (ok && (cuts.count == 0 || !cuts.items[cuts.count - 1].last))
        keep_blocks(splicer, reached, splicer->old->packed_size * 8, &checkpoint);
    arena_release(&arena);
    return ok;
}

bool splice_apply(struct stream *spliced, uint32_t *crc, const struct stream *old,
                  const struct patch *patch, struct spool *spool, struct error *err)
{
    *spliced = (struct stream){
        .deflated = old->deflated, .borrows_windows = true, .size = old->size + patch->tail.size};
    struct splicer splicer = {.old = old,
                              .spliced = spliced,
                              .spool = spool,
                              .content = memory_resize(NULL, CHUNK_SIZE, 1),
                              .packed = memory_resize(NULL, CHUNK_SIZE, 1)};
    stream_open_source(old, &splicer.before);
    patch_open_source(&splicer.after, &splicer.before, patch);

    bool ok = patch_crc(&splicer, patch, crc, err);
    if (ok && old->deflated)
        ok = splice_deflated(&splicer, patch, err);
    else if (ok)
        splice_stored(spliced, old, patch);

    source_close(&splicer.after);
    source_close(&splicer.before);
    free(splicer.content);
    free(splicer.packed);
    return ok;
}
