/* SHA-256, from Nettle, which uses the processor's SHA instructions where it has them. */
#ifndef WHEELFIX_BASE_DIGEST_H
#define WHEELFIX_BASE_DIGEST_H

#include <nettle/sha2.h>
#include <stdbool.h>
#include <stdint.h>

#include "patcher/base/slice.h"

struct digest {
    uint8_t bytes[SHA256_DIGEST_SIZE];
};

/* May be copied, to fork a hash. */
struct hasher {
    struct sha256_ctx state;
};

void hasher_start(struct hasher *hasher);
void hasher_feed(struct hasher *hasher, const void *data, size_t length);
struct digest hasher_finish(struct hasher *hasher);

struct digest digest_of(struct slice bytes);
bool digest_equal(const struct digest *a, const struct digest *b);

#endif
