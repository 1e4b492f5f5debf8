/* Questions about C strings. None depends on the locale. */
#ifndef WHEELFIX_BASE_TEXT_H
#define WHEELFIX_BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Either may be NULL, which equals only NULL. */
static inline bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* What follows `prefix` in `text`, or NULL if `text` starts otherwise. */
static inline const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static inline bool text_starts(const char *text, const char *prefix)
{
    return text_after(text, prefix) != NULL;
}

static inline bool text_ends(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t wanted = strlen(suffix);
    return length >= wanted && strcmp(text + length - wanted, suffix) == 0;
}

static inline bool text_is_digit(int c)
{
    return c >= '0' && c <= '9';
}

/* FNV-1a, folded so that its low bits serve as an index. */
static inline uint64_t text_hash(const char *text)
{
    uint64_t state = 0xcbf29ce484222325;
    for (; *text; text++)
        state = (state ^ (unsigned char)*text) * 0x100000001b3;
    return state ^ state >> 32;
}

#endif
