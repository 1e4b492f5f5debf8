#include "wheel/zip/decoder.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "patcher/base/memory.h"

/* The parts of z_stream.data_type. */
enum { UNUSED_BITS = 63, IN_LAST_BLOCK = 64, AT_BLOCK_END = 128 };

static void *zlib_create(void)
{
    z_stream *stream = memory_alloc(1, sizeof *stream);
    if (inflateInit2(stream, -MAX_WBITS) != Z_OK)
        memory_exhausted();
    return stream;
}

static void zlib_start(void *state, struct slice window, unsigned count, unsigned bits)
{
    inflateReset(state);
    inflatePrime(state, (int)count, (int)bits);
    if (window.size && inflateSetDictionary(state, window.data, (uInt)window.size) != Z_OK)
        memory_exhausted();
}

static enum decoder_status zlib_run(void *state, struct decoder_flow *flow, bool stop)
{
    z_stream *stream = state;
    stream->next_in = flow->in;
    stream->avail_in = flow->in_left;
    stream->next_out = flow->out;
    stream->avail_out = flow->out_left;
    int result = inflate(stream, stop ? Z_BLOCK : Z_NO_FLUSH);
    *flow = (struct decoder_flow){stream->next_in, stream->next_out, stream->avail_in,
                                  stream->avail_out, (unsigned)stream->data_type & UNUSED_BITS};
    if (result == Z_MEM_ERROR)
        memory_exhausted();
    if (result == Z_STREAM_END)
        return DECODER_STREAM_END;
    if (result != Z_OK && result != Z_BUF_ERROR)
        return DECODER_BAD_DATA;
    if (!stop || !(stream->data_type & AT_BLOCK_END))
        return DECODER_MORE;
    return stream->data_type & IN_LAST_BLOCK ? DECODER_STREAM_END : DECODER_BLOCK_END;
}

static void zlib_destroy(void *state)
{
    inflateEnd(state);
    free(state);
}

static uint32_t zlib_crc(uint32_t crc, const uint8_t *data, size_t length)
{
    return length ? (uint32_t)crc32(crc, data, (uInt)length) : crc;
}

const struct decoder zlib_decoder = {zlib_create, zlib_start, zlib_run, zlib_destroy, zlib_crc};

#ifdef WHEELFIX_HAVE_ISAL
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <pthread.h>

struct igzip {
    struct inflate_state state;
    bool made_final;
};

static void *igzip_create(void)
{
    return memory_resize(NULL, 1, sizeof(struct igzip));
}

static void igzip_start(void *opaque, struct slice window, unsigned count, unsigned bits)
{
    struct igzip *igzip = opaque;
    isal_inflate_init(&igzip->state);
    if (window.size)
        isal_inflate_set_dict(&igzip->state, (uint8_t *)window.data, (uint32_t)window.size);
    igzip->state.read_in = bits;
    igzip->state.read_in_length = (int32_t)count;
    igzip->made_final = false;
}

static bool igzip_inflate(struct inflate_state *state, struct decoder_flow *flow, uint32_t room)
{
    state->next_in = (uint8_t *)flow->in;
    state->avail_in = flow->in_left;
    state->next_out = flow->out;
    state->avail_out = room;
    int result = isal_inflate(state);
    *flow = (struct decoder_flow){state->next_in, state->next_out, state->avail_in,
                                  flow->out_left - (room - state->avail_out),
                                  (unsigned)state->read_in_length};
    return result >= 0;
}

/* ISA-L has no call that stops between blocks, but it does stop after one that is marked final.
 * Newer versions, such as 2.32, forget the exact bit as they hand out the last byte. So it is made
 * to decode into its own buffer, and one byte is left there until the block is seen to have ended.
 */
static enum decoder_status igzip_run_to_block_end(struct igzip *igzip, struct decoder_flow *flow)
{
    struct inflate_state *state = &igzip->state;
    if (!igzip_inflate(state, flow, 0))
        return DECODER_BAD_DATA;
    uint32_t held = (uint32_t)(state->tmp_out_valid - state->tmp_out_processed);
    bool in_block =
        state->block_state == ISAL_BLOCK_CODED || state->block_state == ISAL_BLOCK_TYPE0;
    if (held && in_block && !state->bfinal) {
        state->bfinal = 1;
        igzip->made_final = true;
    }

    struct decoder_flow before = *flow;
    bool hold_back = igzip->made_final && in_block;
    if (!igzip_inflate(state, flow, hold_back ? MIN_OF(flow->out_left, held - 1) : flow->out_left))
        return DECODER_BAD_DATA;
    if (state->block_state != ISAL_BLOCK_FINISH)
        return DECODER_MORE;
    if (!igzip->made_final)
        return DECODER_STREAM_END;
    flow->in = before.in;
    flow->in_left = before.in_left;
    flow->unused_bits = before.unused_bits;
    return DECODER_BLOCK_END;
}

static enum decoder_status igzip_run(void *opaque, struct decoder_flow *flow, bool stop)
{
    struct igzip *igzip = opaque;
    if (stop)
        return igzip_run_to_block_end(igzip, flow);
    if (!igzip_inflate(&igzip->state, flow, flow->out_left))
        return DECODER_BAD_DATA;
    return igzip->state.block_state == ISAL_BLOCK_FINISH ? DECODER_STREAM_END : DECODER_MORE;
}

static uint32_t igzip_crc(uint32_t crc, const uint8_t *data, size_t length)
{
    return crc32_gzip_refl(crc, data, length);
}

static const struct decoder *fastest; /* set once */

/* The fields that igzip_start and igzip_run_to_block_end write are not part of ISA-L's interface,
 * so the release that was loaded has to show that they still mean the same. */
static void choose_fastest(void)
{
    static const struct decoder igzip = {igzip_create, igzip_start, igzip_run, free, igzip_crc};
    fastest = decoder_prove(&igzip) ? &igzip : &zlib_decoder;
}

const struct decoder *decoder_fastest(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_fastest);
    return fastest;
}
#else
const struct decoder *decoder_fastest(void)
{
    return &zlib_decoder;
}
#endif
