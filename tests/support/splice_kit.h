/* Streams in memory, and the judge of a splice. Free of cmocka, so that the fuzzer can use it. */
#ifndef WHEELFIX_TESTS_SPLICE_KIT_H
#define WHEELFIX_TESTS_SPLICE_KIT_H

#include "patcher/base/patch.h"
#include "wheel/zip/decoder.h"
#include "wheel/zip/stream.h"

/* `packed` must outlive the stream. */
struct stream stream_of(struct slice packed, bool deflated, uint64_t size);

/* Inflates the stream into `content` in uneven reads, leaving checkpoints as the scan does. */
bool stream_index(struct stream *stream, const struct decoder *decoder, uint64_t spacing,
                  struct buffer *content, struct error *err);

/* Splices `patch` into `packed`, a whole deflate stream of `content`, and appends the new stream to
 * `spliced`. Returns what went wrong, or NULL. libdeflate, zlib and the fastest decoder must all
 * get the patched bytes, also from each checkpoint, and the new stream must be the same with either
 * decoder's checkpoints and with none. */
const char *splice_judge(struct slice packed, struct slice content, const struct patch *patch,
                         uint64_t spacing, struct buffer *spliced);

#endif
