#include "tests/support/splice_kit.h"

#include <libdeflate.h>
#include <stdlib.h>

#include "wheel/metadata/ascii.h"
#include "wheel/zip/inflater.h"
#include "wheel/zip/splice.h"

struct stream stream_of(struct slice packed, bool deflated, uint64_t size)
{
    struct stream stream = {.deflated = deflated, .size = size};
    stream_append(&stream, (struct extent){.data = packed.data, .size = packed.size});
    return stream;
}

bool stream_index(struct stream *stream, const struct decoder *decoder, uint64_t spacing,
                  struct buffer *content, struct error *err)
{
    struct inflater *inflater = inflater_open_indexing(stream, decoder, spacing);
    bool ok = true;
    for (size_t step = 1; ok && inflater_offset(inflater) < stream->size;
         step = step * 31 % 49999) {
        size_t length = (size_t)MIN_OF(stream->size - inflater_offset(inflater), step);
        ok = inflater_read(inflater, buffer_extend(content, length), length, err);
    }
    uint64_t used = stream->packed_size;
    ok = ok && inflater_finish(inflater, &used, err);
    inflater_close(inflater);
    stream->packed_size = used;
    return ok;
}

static bool inflates_to(struct slice packed, const struct decoder *decoder, struct slice expected)
{
    struct stream stream = stream_of(packed, true, expected.size);
    struct buffer content = {0};
    struct error err;
    bool right = stream_index(&stream, decoder, UINT64_MAX, &content, &err)
              && stream.packed_size == packed.size && ascii_same(buffer_slice(&content), expected);
    buffer_release(&content);
    stream_release(&stream);
    return right;
}

static bool libdeflate_agrees(struct slice packed, struct slice expected)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    uint8_t *content = memory_resize(NULL, expected.size, 1);
    size_t used = 0;
    bool right = libdeflate_deflate_decompress_ex(decompressor, packed.data, packed.size, content,
                                                  expected.size, &used, NULL)
                  == LIBDEFLATE_SUCCESS
              && used == packed.size
              && ascii_same((struct slice){content, expected.size}, expected);
    free(content);
    libdeflate_free_decompressor(decompressor);
    return right;
}

static bool checkpoints_hold(const struct stream *stream, struct slice expected)
{
    struct inflater *inflater = inflater_open(stream, decoder_fastest());
    bool right = true;
    for (size_t i = 0; right && i < stream->checkpoint_count; i++) {
        size_t start = (size_t)stream->checkpoints[i].at.offset;
        size_t length = (size_t)stream_next_checkpoint(stream, start) - start;
        uint8_t *content = memory_resize(NULL, length, 1);
        struct error err;
        inflater_jump(inflater, stream->checkpoints[i]);
        right = inflater_read(inflater, content, length, &err)
             && memcmp(content, expected.data + start, length) == 0;
        free(content);
    }
    inflater_close(inflater);
    return right;
}

struct trial {
    struct slice packed, content, expected;
    const struct patch *patch;
};

static const char *splice_once(const struct trial *trial, const struct decoder *decoder,
                               uint64_t spacing, struct buffer *out)
{
    struct stream old = stream_of(trial->packed, true, trial->content.size);
    struct stream spliced = {0};
    struct spool *spool = spool_open("", SIZE_MAX);
    struct buffer content = {0};
    struct error err;
    uint32_t crc = libdeflate_crc32(0, trial->content.data, trial->content.size);
    const char *problem = NULL;
    if (!stream_index(&old, decoder, spacing, &content, &err)
        || !ascii_same(buffer_slice(&content), trial->content))
        problem = "the first pass misreads the stream";
    else if (!splice_apply(&spliced, &crc, &old, trial->patch, spool, &err)
             || !stream_read_packed(&spliced, 0, buffer_extend(out, (size_t)spliced.packed_size),
                                    (size_t)spliced.packed_size, &err))
        problem = "the splice fails";
    else if (crc != libdeflate_crc32(0, trial->expected.data, trial->expected.size))
        problem = "the new CRC is wrong";
    else if (!checkpoints_hold(&spliced, trial->expected))
        problem = "a checkpoint is wrong after the splice";
    buffer_release(&content);
    spool_close(spool);
    stream_release(&spliced);
    stream_release(&old);
    return problem;
}

static const char *judge_trial(const struct trial *trial, uint64_t spacing, struct buffer *spliced)
{
    const char *problem = splice_once(trial, decoder_fastest(), spacing, spliced);
    if (problem)
        return problem;
    struct slice result = buffer_slice(spliced);
    if (!libdeflate_agrees(result, trial->expected)
        || !inflates_to(result, &zlib_decoder, trial->expected)
        || !inflates_to(result, decoder_fastest(), trial->expected))
        return "the new stream does not inflate to the patched bytes";

    const uint64_t spacings[] = {spacing, UINT64_MAX};
    for (size_t i = 0; !problem && i < ARRAY_COUNT(spacings); i++) {
        struct buffer other = {0};
        problem = splice_once(trial, &zlib_decoder, spacings[i], &other);
        if (!problem && !ascii_same(buffer_slice(&other), result))
            problem = "the new stream depends on the checkpoints";
        buffer_release(&other);
    }
    return problem;
}

const char *splice_judge(struct slice packed, struct slice content, const struct patch *patch,
                         uint64_t spacing, struct buffer *spliced)
{
    struct buffer expected = {0};
    buffer_append(&expected, content.data, content.size);
    for (size_t i = 0; i < patch->count; i++)
        memcpy(expected.data + patch->overwrites[i].offset, patch->overwrites[i].bytes.data,
               patch->overwrites[i].bytes.size);
    buffer_append(&expected, patch->tail.data, patch->tail.size);
    const char *problem = judge_trial(
        &(struct trial){packed, content, buffer_slice(&expected), patch}, spacing, spliced);
    buffer_release(&expected);
    return problem;
}
