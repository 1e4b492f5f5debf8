/* The hash column of RECORD, in any algorithm that the wheel format allows and Nettle has. */
#ifndef WHEELFIX_WHEEL_METADATA_RECORD_HASH_H
#define WHEELFIX_WHEEL_METADATA_RECORD_HASH_H

#include <nettle/nettle-meta.h>

#include "patcher/base/buffer.h"

enum { RECORD_HASH_SIZE_LIMIT = 64 };

struct record_hash {
    const struct nettle_hash *algorithm;
    uint8_t bytes[RECORD_HASH_SIZE_LIMIT]; /* zero after the digest */
};

/* Besides the standard form it takes the ones that build tools are known to write: padded, with
 * `+` and `/`, and hexadecimal. False for anything else, and for MD5 and SHA-1. */
bool record_hash_parse(struct record_hash *hash, const char *text);

/* Appends the standard form. */
void record_hash_format(const struct record_hash *hash, struct buffer *text);

/* The result of `context`, a running hash of `algorithm`. */
struct record_hash record_hash_finish(const struct nettle_hash *algorithm, void *context);

#endif
