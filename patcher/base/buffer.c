#include "patcher/base/buffer.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "patcher/base/memory.h"

static uint8_t *grow(struct buffer *buffer, size_t length)
{
    if (length > SIZE_MAX / 4 - buffer->size)
        memory_exhausted();
    size_t needed = buffer->size + length + 1;
    if (!buffer->data || needed > buffer->capacity) {
        buffer->capacity = MAX_OF(needed, buffer->capacity + buffer->capacity / 2 + 64);
        buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
    }
    buffer->size += length;
    buffer->data[buffer->size] = 0;
    return buffer->data + buffer->size - length;
}

uint8_t *buffer_extend(struct buffer *buffer, size_t length)
{
    return memset(grow(buffer, length), 0, length);
}

void buffer_append(struct buffer *buffer, const void *data, size_t length)
{
    uint8_t *end = grow(buffer, length);
    if (length)
        memcpy(end, data, length);
}

void buffer_append_string(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0)
        memory_exhausted();
    char *end = (char *)grow(buffer, (size_t)length);
    va_start(arguments, format);
    vsnprintf(end, (size_t)length + 1, format, arguments);
    va_end(arguments);
}

void buffer_truncate(struct buffer *buffer, size_t size)
{
    assert(size <= buffer->size);
    buffer->size = size;
    if (buffer->data)
        buffer->data[size] = 0;
}

void buffer_release(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
