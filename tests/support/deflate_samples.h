/* Seeded content, and the ways in which real tools deflate it. */
#ifndef WHEELFIX_TESTS_DEFLATE_SAMPLES_H
#define WHEELFIX_TESTS_DEFLATE_SAMPLES_H

#include "patcher/base/buffer.h"

enum encoding {
    ENCODING_ZLIB,
    ENCODING_FIXED,
    ENCODING_STORED,
    ENCODING_MIXED, /* short blocks of every kind, empty ones among them */
    ENCODING_LIBDEFLATE,
    ENCODING_COUNT
};

/* Appends a mix of noise, runs, words, and repeats from up to a whole window back. */
void sample_content(uint64_t *seed, size_t size, struct buffer *content);

void sample_deflate(uint64_t *seed, enum encoding encoding, struct slice content,
                    struct buffer *packed);

#endif
