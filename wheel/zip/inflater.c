#include "wheel/zip/inflater.h"

#include <assert.h>
#include <stdlib.h>

#include "patcher/base/memory.h"

/* A decoder is asked for a step at a time, so that it can be told in good time to stop. */
enum { INPUT_SIZE = 128 << 10, STEP_SIZE = 256 << 10 };

struct inflater {
    const struct stream *stream;
    const struct decoder *decoder;
    void *state; /* NULL for a stored stream */
    struct decoder_flow flow;
    uint8_t *input;
    uint64_t fetched, offset;
    struct checkpoint start;
    bool started, ended;

    struct stream *indexed; /* the rest is in use only where this is set */
    uint64_t spacing, due;
    uint8_t *history; /* WINDOW_SIZE bytes that end with the latest content */
};

struct inflater *inflater_open(const struct stream *stream, const struct decoder *decoder)
{
    struct inflater *inflater = memory_alloc(1, sizeof *inflater);
    *inflater = (struct inflater){.stream = stream, .decoder = decoder};
    if (stream->deflated) {
        inflater->state = decoder->create();
        inflater->input = memory_resize(NULL, (size_t)MIN_OF(stream->packed_size, INPUT_SIZE), 1);
    }
    return inflater;
}

struct inflater *inflater_open_indexing(struct stream *stream, const struct decoder *decoder,
                                        uint64_t spacing)
{
    struct inflater *inflater = inflater_open(stream, decoder);
    if (stream->deflated && stream->size > spacing) {
        inflater->indexed = stream;
        inflater->spacing = inflater->due = spacing;
        inflater->history = memory_alloc(WINDOW_SIZE, 1);
    }
    return inflater;
}

void inflater_jump(struct inflater *inflater, struct checkpoint checkpoint)
{
    inflater->start = checkpoint;
    inflater->offset = checkpoint.at.offset;
    inflater->started = inflater->ended = false;
}

uint64_t inflater_offset(const struct inflater *inflater)
{
    return inflater->offset;
}

static bool start(struct inflater *inflater, struct error *err)
{
    uint64_t bit = inflater->start.at.bit;
    unsigned skipped = bit % 8;
    uint8_t shared = 0;
    if (skipped && !stream_read_packed(inflater->stream, bit / 8, &shared, 1, err))
        return false;
    inflater->decoder->start(inflater->state, inflater->start.window, (8 - skipped) % 8,
                             (unsigned)shared >> skipped);
    inflater->fetched = (bit + 7) / 8;
    inflater->flow = (struct decoder_flow){.in = inflater->input};
    inflater->started = true;
    return true;
}

static bool refill(struct inflater *inflater, struct error *err)
{
    uint64_t at = inflater->fetched;
    uint32_t length = (uint32_t)MIN_OF(inflater->stream->packed_size - at, INPUT_SIZE);
    inflater->flow.in = inflater->input;
    inflater->flow.in_left = length;
    inflater->fetched += length;
    return stream_read_packed(inflater->stream, at, inflater->input, length, err);
}

/* Holds only where the decoder has stopped at the end of a block. */
static struct boundary boundary_here(const struct inflater *inflater)
{
    uint64_t taken = inflater->fetched - inflater->flow.in_left;
    return (struct boundary){taken * 8 - inflater->flow.unused_bits, inflater->offset};
}

/* One call of the decoder, which gets somewhere or fails. */
static bool step(struct inflater *inflater, uint8_t *out, size_t room, bool stop,
                 enum decoder_status *status, struct error *err)
{
    struct decoder_flow *flow = &inflater->flow;
    if ((!inflater->started && !start(inflater, err)) || (!flow->in_left && !refill(inflater, err)))
        return false;
    uint32_t offered = flow->in_left;
    flow->out = out;
    flow->out_left = (uint32_t)room;
    *status = inflater->decoder->run(inflater->state, flow, stop);
    inflater->offset += room - flow->out_left;
    inflater->ended = *status == DECODER_STREAM_END;
    if (*status == DECODER_BAD_DATA)
        return error_set(err, "the compressed data is damaged");
    if (*status == DECODER_MORE && flow->out_left == room && flow->in_left == offered)
        return error_set(err, "the compressed data is damaged or cut short");
    if (inflater->offset > inflater->stream->size)
        return error_set(err, "damaged: it unpacks to more than its stated size");
    if (inflater->ended && inflater->offset < inflater->stream->size)
        return error_set(err, "damaged: it unpacks to less than its stated size");
    return true;
}

static void remember(uint8_t *history, const uint8_t *content, size_t length)
{
    size_t fresh = MIN_OF(length, (size_t)WINDOW_SIZE);
    memmove(history, history + fresh, WINDOW_SIZE - fresh);
    memcpy(history + WINDOW_SIZE - fresh, content + length - fresh, fresh);
}

/* Going on from the checkpoint itself means that the member's CRC vouches for it. */
static void resume_from_checkpoint(struct inflater *inflater)
{
    size_t known = (size_t)MIN_OF(inflater->offset, WINDOW_SIZE);
    struct checkpoint checkpoint = {boundary_here(inflater),
                                    {inflater->history + WINDOW_SIZE - known, known}};
    if (inflater->offset < inflater->stream->size)
        stream_add_checkpoint(inflater->indexed, checkpoint);
    inflater->due = inflater->offset + inflater->spacing;
    inflater_jump(inflater, checkpoint);
}

static bool advance(struct inflater *inflater, uint8_t *out, size_t room, struct error *err)
{
    uint64_t before = inflater->offset;
    bool stop = inflater->indexed && before >= inflater->due;
    enum decoder_status status;
    if (!step(inflater, out, room, stop, &status, err))
        return false;
    if (inflater->indexed)
        remember(inflater->history, out, (size_t)(inflater->offset - before));
    if (stop && status == DECODER_BLOCK_END)
        resume_from_checkpoint(inflater);
    return true;
}

bool inflater_read(struct inflater *inflater, uint8_t *out, size_t length, struct error *err)
{
    uint64_t first = inflater->offset;
    assert(range_fits(first, length, inflater->stream->size));
    if (!inflater->stream->deflated) {
        inflater->offset += length;
        return stream_read_packed(inflater->stream, first, out, length, err);
    }
    for (size_t done = 0; done < length; done = (size_t)(inflater->offset - first))
        if (!advance(inflater, out + done, MIN_OF(length - done, (size_t)STEP_SIZE), err))
            return false;
    return true;
}

bool inflater_finish(struct inflater *inflater, uint64_t *used, struct error *err)
{
    bool deflated = inflater->stream->deflated;
    for (uint8_t excess[1]; deflated && !inflater->ended;)
        if (!advance(inflater, excess, sizeof excess, err))
            return false;
    *used = deflated ? (boundary_here(inflater).bit + 7) / 8 : inflater->stream->size;
    return true;
}

bool inflater_skip_block(struct inflater *inflater, struct boundary *end, bool *last,
                         struct error *err)
{
    assert(inflater->decoder == &zlib_decoder && inflater->stream->deflated);
    uint8_t unwanted[2 * WINDOW_SIZE];
    for (enum decoder_status status = DECODER_MORE; status == DECODER_MORE;)
        if (!step(inflater, unwanted, sizeof unwanted, true, &status, err))
            return false;
    *end = boundary_here(inflater);
    *last = inflater->ended;
    return true;
}

void inflater_close(struct inflater *inflater)
{
    if (!inflater)
        return;
    if (inflater->state)
        inflater->decoder->destroy(inflater->state);
    free(inflater->input);
    free(inflater->history);
    free(inflater);
}
