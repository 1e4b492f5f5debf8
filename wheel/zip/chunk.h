/* Compresses content in chunks, each by itself, whose packed bytes make one deflate stream when
 * they are put end to end. */
#ifndef WHEELFIX_WHEEL_ZIP_CHUNK_H
#define WHEELFIX_WHEEL_ZIP_CHUNK_H

#include "patcher/base/error.h"
#include "patcher/base/slice.h"

/* For one thread. */
struct chunk_compressor;

/* As small as zlib's default; level 4 is up to 3% larger on real libraries. */
enum { USUAL_COMPRESSION_LEVEL = 5 };

/* `size_limit` bounds the content of a chunk. `level` is libdeflate's, from 0 to 9. */
struct chunk_compressor *chunk_compressor_open(size_t size_limit, int level);

/* Only the `last` chunk ends the stream. `packed` lasts until the next call. */
bool chunk_compress(struct chunk_compressor *compressor, struct slice content, bool last,
                    struct slice *packed, struct error *err);

/* Safe on NULL. */
void chunk_compressor_close(struct chunk_compressor *compressor);

#endif
