/* The libraries that can inflate, behind one interface. */
#ifndef WHEELFIX_WHEEL_ZIP_DECODER_H
#define WHEELFIX_WHEEL_ZIP_DECODER_H

#include "patcher/base/slice.h"

struct decoder_flow {
    const uint8_t *in;
    uint8_t *out;
    uint32_t in_left, out_left;
    unsigned unused_bits; /* at the end of a block: taken from `in`, but lying after that end */
};

enum decoder_status { DECODER_MORE, DECODER_BLOCK_END, DECODER_STREAM_END, DECODER_BAD_DATA };

struct decoder {
    void *(*create)(void);
    /* Gets ready for a block that follows `window` and starts with the low `count` of `bits`. */
    void (*start)(void *state, struct slice window, unsigned count, unsigned bits);
    /* Works until the input or the room runs out; with `stop`, at most to the end of a block. */
    enum decoder_status (*run)(void *state, struct decoder_flow *flow, bool stop);
    void (*destroy)(void *state);
    uint32_t (*crc)(uint32_t crc, const uint8_t *data, size_t length);
};

/* Stops at every block end that it is asked to, and can go on from there. */
extern const struct decoder zlib_decoder;

/* Whether the decoder, on a tiny stream, stops at the exact end of a block and goes on from there.
 */
bool decoder_prove(const struct decoder *decoder);

/* ISA-L where the build has it and it passes that proof, else zlib. It may pass some block ends
 * before it stops at one, must be asked to stop until it has, and must then be started again. */
const struct decoder *decoder_fastest(void);

#endif
