#include "patcher/base/digest.h"

#include <nettle/version.h>

void hasher_start(struct hasher *hasher)
{
    sha256_init(&hasher->state);
}

void hasher_feed(struct hasher *hasher, const void *data, size_t length)
{
    if (length)
        sha256_update(&hasher->state, length, data);
}

struct digest hasher_finish(struct hasher *hasher)
{
    struct digest digest;
#if NETTLE_VERSION_MAJOR >= 4
    sha256_digest(&hasher->state, digest.bytes);
#else
    sha256_digest(&hasher->state, sizeof digest.bytes, digest.bytes);
#endif
    return digest;
}

struct digest digest_of(struct slice bytes)
{
    struct hasher hasher;
    hasher_start(&hasher);
    hasher_feed(&hasher, bytes.data, bytes.size);
    return hasher_finish(&hasher);
}

bool digest_equal(const struct digest *a, const struct digest *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}
