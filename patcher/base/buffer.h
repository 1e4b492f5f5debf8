/* Growable bytes on the heap. A zeroed buffer is empty. Once anything has been appended, a zero
 * byte follows the data without being counted, so text can be used as a C string. */
#ifndef WHEELFIX_BASE_BUFFER_H
#define WHEELFIX_BASE_BUFFER_H

#include <stddef.h>
#include <stdint.h>

#include "patcher/base/error.h"
#include "patcher/base/slice.h"

struct buffer {
    uint8_t *data;
    size_t size, capacity;
};

/* Adds `length` zero bytes and returns where they start. Earlier pointers into it are void. */
uint8_t *buffer_extend(struct buffer *buffer, size_t length);

void buffer_append(struct buffer *buffer, const void *data, size_t length);
void buffer_append_string(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Keeps the first `size` bytes, and the allocation. */
void buffer_truncate(struct buffer *buffer, size_t size);

void buffer_release(struct buffer *buffer);

static inline struct slice buffer_slice(const struct buffer *buffer)
{
    return (struct slice){buffer->data, buffer->size};
}

static inline const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? (const char *)buffer->data : "";
}

#endif
