/* Reads a stream's content in order, from its start or from a checkpoint. Errors give the cause
 * and leave the name to the caller. After one, only a close is allowed. */
#ifndef WHEELFIX_WHEEL_ZIP_INFLATER_H
#define WHEELFIX_WHEEL_ZIP_INFLATER_H

#include "wheel/zip/decoder.h"
#include "wheel/zip/stream.h"

struct inflater;

struct inflater *inflater_open(const struct stream *stream, const struct decoder *decoder);

/* For the first pass: it adds a checkpoint to `stream` about every `spacing` bytes of content. */
struct inflater *inflater_open_indexing(struct stream *stream, const struct decoder *decoder,
                                        uint64_t spacing);

void inflater_jump(struct inflater *inflater, struct checkpoint checkpoint);

/* The offset in the content of the next byte. */
uint64_t inflater_offset(const struct inflater *inflater);

/* Exactly `length` bytes, which must lie inside the stream's stated size. */
bool inflater_read(struct inflater *inflater, uint8_t *out, size_t length, struct error *err);

/* After the last byte: fails unless the stream ends there. `*used` counts its packed bytes. */
bool inflater_finish(struct inflater *inflater, uint64_t *used, struct error *err);

/* Passes over one block of a deflated stream. Needs zlib_decoder. */
bool inflater_skip_block(struct inflater *inflater, struct boundary *end, bool *last,
                         struct error *err);

/* Safe on NULL. */
void inflater_close(struct inflater *inflater);

#endif
