/* A borrowed run of bytes, and the bounds check for every offset and size read from a file. */
#ifndef WHEELFIX_BASE_SLICE_H
#define WHEELFIX_BASE_SLICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct slice {
    const uint8_t *data;
    size_t size;
};

/* Whether [offset, offset + length) lies inside `total` bytes. Cannot overflow. */
static inline bool range_fits(uint64_t offset, uint64_t length, uint64_t total)
{
    return offset <= total && length <= total - offset;
}

/* False, with `part` untouched, if the range is not inside `whole`. */
static inline bool slice_cut(struct slice whole, uint64_t offset, uint64_t length,
                             struct slice *part)
{
    if (!range_fits(offset, length, whole.size))
        return false;
    *part = (struct slice){offset ? whole.data + offset : whole.data, (size_t)length};
    return true;
}

/* The string at `offset`, or NULL if it does not start and end inside `whole`. */
static inline const char *slice_string(struct slice whole, uint64_t offset)
{
    if (offset >= whole.size || !memchr(whole.data + offset, 0, whole.size - (size_t)offset))
        return NULL;
    return (const char *)whole.data + offset;
}

/* `text` without its terminator. */
static inline struct slice slice_of_string(const char *text)
{
    return (struct slice){(const uint8_t *)text, strlen(text)};
}

#endif
