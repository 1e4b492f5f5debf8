/* The trial stream has two blocks with the fixed codes of RFC 1951, 3.2.6. The first unpacks to
 * more than ISA-L decodes ahead, and ends inside a byte. The second copies from the first. */
#include <stdlib.h>

#include "patcher/base/memory.h"
#include "wheel/zip/decoder.h"

enum {
    PERIOD = 3, /* the content is "abcabc..." */
    COPY_SIZE = 258,
    COPY_COUNT = 300,
    FIRST_SIZE = PERIOD + COPY_COUNT * COPY_SIZE,
    WHOLE_SIZE = FIRST_SIZE + COPY_SIZE,
    STEP_LIMIT = 16,
};

struct trial {
    uint8_t packed[512];   /* with zeros after the stream, which a decoder must leave unused */
    size_t first_end, end; /* in bits */
    uint8_t content[WHOLE_SIZE + 1];
    struct decoder_flow flow;
};

/* A code goes in with its highest bit first. */
static void put_code(struct trial *trial, unsigned code, unsigned length)
{
    for (; length--; trial->end++)
        trial->packed[trial->end / 8] |= (uint8_t)((code >> length & 1) << trial->end % 8);
}

static void put_block(struct trial *trial, bool last, const char *literals, unsigned copies)
{
    put_code(trial, last, 1);
    put_code(trial, 2, 2); /* fixed codes */
    for (; *literals; literals++)
        put_code(trial, 0x30U + (unsigned)*literals, 8);
    for (; copies; copies--) {
        put_code(trial, 0xc5, 8); /* COPY_SIZE */
        put_code(trial, PERIOD - 1, 5);
    }
    put_code(trial, 0, 7); /* the end of the block */
}

/* Decodes from `bit` and `offset` on, until the decoder has something to say. */
static enum decoder_status run_from(struct trial *trial, const struct decoder *decoder, void *state,
                                    size_t bit, size_t offset, bool stop)
{
    size_t window = MIN_OF(offset, (size_t)PERIOD);
    size_t first_byte = (bit + 7) / 8;
    decoder->start(state, (struct slice){trial->content + offset - window, window},
                   (unsigned)(first_byte * 8 - bit),
                   bit % 8 ? (unsigned)trial->packed[bit / 8] >> bit % 8 : 0);
    trial->flow = (struct decoder_flow){trial->packed + first_byte, trial->content + offset,
                                        (uint32_t)(sizeof trial->packed - first_byte),
                                        (uint32_t)(sizeof trial->content - offset), 0};
    enum decoder_status status = DECODER_MORE;
    for (unsigned step = 0; status == DECODER_MORE && step < STEP_LIMIT; step++)
        status = decoder->run(state, &trial->flow, stop);
    return status;
}

static size_t bit_reached(const struct trial *trial)
{
    return (sizeof trial->packed - trial->flow.in_left) * 8 - trial->flow.unused_bits;
}

static bool content_is_right(const struct trial *trial, size_t size)
{
    return trial->flow.out_left == sizeof trial->content - size
        && memcmp(trial->content, "abc", PERIOD) == 0
        && memcmp(trial->content, trial->content + PERIOD, size - PERIOD) == 0;
}

bool decoder_prove(const struct decoder *decoder)
{
    struct trial *trial = memory_alloc(1, sizeof *trial);
    put_block(trial, false, "abc", COPY_COUNT);
    trial->first_end = trial->end;
    put_block(trial, true, "", 1);

    void *state = decoder->create();
    bool sound = run_from(trial, decoder, state, 0, 0, true) == DECODER_BLOCK_END
              && bit_reached(trial) == trial->first_end && content_is_right(trial, FIRST_SIZE)
              && run_from(trial, decoder, state, trial->first_end, FIRST_SIZE, false)
                     == DECODER_STREAM_END
              && (bit_reached(trial) + 7) / 8 == (trial->end + 7) / 8
              && content_is_right(trial, WHOLE_SIZE);
    decoder->destroy(state);
    free(trial);
    return sound;
}
