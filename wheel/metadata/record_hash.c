#include "wheel/metadata/record_hash.h"

#include <nettle/base16.h>
#include <nettle/base64.h>
#include <nettle/version.h>

#include "wheel/metadata/ascii.h"

static const struct nettle_hash *algorithm_named(struct slice name)
{
    /* Nettle and Python's hashlib spell these alike. */
    const struct nettle_hash *known[] = {&nettle_sha256,   &nettle_sha384,   &nettle_sha512,
                                         &nettle_sha3_256, &nettle_sha3_384, &nettle_sha3_512};
    for (size_t i = 0; i < ARRAY_COUNT(known); i++)
        if (ascii_equal_any_case(name, known[i]->name))
            return known[i];
    return NULL;
}

/* These two return how many bytes they wrote, and 0 for a bad digit. */
static size_t decode_hex(struct slice digits, uint8_t *out)
{
    struct base16_decode_ctx decoder;
    base16_decode_init(&decoder);
    size_t length = RECORD_HASH_SIZE_LIMIT;
    return base16_decode_update(&decoder, &length, out, digits.size, (const char *)digits.data)
             ? length
             : 0;
}

static size_t decode_base64(struct slice digits, uint8_t *out)
{
    struct base64_decode_ctx decoder;
    if (memchr(digits.data, '+', digits.size) || memchr(digits.data, '/', digits.size))
        base64_decode_init(&decoder);
    else
        base64url_decode_init(&decoder);
    size_t length = RECORD_HASH_SIZE_LIMIT;
    return base64_decode_update(&decoder, &length, out, digits.size, (const char *)digits.data)
             ? length
             : 0;
}

bool record_hash_parse(struct record_hash *hash, const char *text)
{
    struct slice column = slice_of_string(text);
    size_t equals = strcspn(text, "=");
    *hash = (struct record_hash){0};
    const struct nettle_hash *algorithm =
        algorithm_named(ascii_trim(ascii_between(column, 0, equals)));
    if (!algorithm || equals == column.size)
        return false;
    struct slice digits = ascii_trim(ascii_between(column, equals + 1, column.size));
    while (digits.size && digits.data[digits.size - 1] == '=')
        digits.size--;

    size_t size = algorithm->digest_size;
    bool decoded =
        (digits.size == size * 2 && decode_hex(digits, hash->bytes) == size)
        || (digits.size == (size * 8 + 5) / 6 && decode_base64(digits, hash->bytes) == size);
    hash->algorithm = decoded ? algorithm : NULL;
    return decoded;
}

void record_hash_format(const struct record_hash *hash, struct buffer *text)
{
    char digits[BASE64_ENCODE_RAW_LENGTH(RECORD_HASH_SIZE_LIMIT)];
    size_t size = hash->algorithm->digest_size;
    struct base64_encode_ctx encoder;
    base64url_encode_init(&encoder);
    size_t length = base64_encode_update(&encoder, digits, size, hash->bytes);
    base64_encode_final(&encoder, digits + length);
    buffer_append_string(text, hash->algorithm->name);
    buffer_append_string(text, "=");
    buffer_append(text, digits, (size * 8 + 5) / 6); /* without the padding */
}

struct record_hash record_hash_finish(const struct nettle_hash *algorithm, void *context)
{
    struct record_hash hash = {.algorithm = algorithm};
#if NETTLE_VERSION_MAJOR >= 4
    algorithm->digest(context, hash.bytes);
#else
    algorithm->digest(context, algorithm->digest_size, hash.bytes);
#endif
    return hash;
}
