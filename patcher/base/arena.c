#include "patcher/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_BLOCK = 1024, LARGEST_BLOCK = 256 * 1024 };

struct arena_block {
    struct arena_block *next;
    size_t used, size;
    alignas(max_align_t) unsigned char bytes[];
};

static struct arena_block *block_add(struct arena *arena, size_t wanted)
{
    struct arena_block *head = arena->blocks;
    size_t size = head ? MIN_OF(head->size * 2, (size_t)LARGEST_BLOCK) : FIRST_BLOCK;
    struct arena_block *block = memory_alloc(1, sizeof *block + MAX_OF(size, wanted));
    block->size = MAX_OF(size, wanted);
    /* A block that is born full goes behind the head, whose free room stays in use. */
    struct arena_block **place = head && wanted >= size ? &head->next : &arena->blocks;
    block->next = *place;
    *place = block;
    return block;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        memory_exhausted();
    bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct arena_block *block = arena->blocks;
    if (!block || block->size - block->used < bytes)
        block = block_add(arena, bytes);
    block->used += bytes;
    return block->bytes + block->used - bytes;
}

char *arena_string(struct arena *arena, const char *text)
{
    return arena_substring(arena, text, strlen(text));
}

char *arena_substring(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1, 1);
    if (length)
        memcpy(copy, text, length);
    return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0)
        memory_exhausted();
    char *text = arena_alloc(arena, (size_t)length + 1, 1);
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

void arena_absorb(struct arena *arena, struct arena *other)
{
    if (!other->blocks)
        return;
    struct arena_block *last = other->blocks;
    while (last->next)
        last = last->next;
    struct arena_block **place = arena->blocks ? &arena->blocks->next : &arena->blocks;
    last->next = *place;
    *place = other->blocks;
    other->blocks = NULL;
}

void arena_release(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
}
