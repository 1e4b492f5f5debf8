/* Many small allocations that end together. A zeroed arena is empty. Not for two threads at once:
 * give each its own and join them with arena_absorb. */
#ifndef WHEELFIX_BASE_ARENA_H
#define WHEELFIX_BASE_ARENA_H

#include <stddef.h>

#include "patcher/base/error.h"
#include "patcher/base/memory.h"

struct arena {
    struct arena_block *blocks;
};

/* `count` zeroed items of `size` bytes, aligned for any type. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) NEVER_NULL;
#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))

char *arena_string(struct arena *arena, const char *text) NEVER_NULL;

/* Exactly `length` bytes of `text`, and a terminator. */
char *arena_substring(struct arena *arena, const char *text, size_t length) NEVER_NULL;

char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3) NEVER_NULL;

/* Hands everything in `other` to `arena`, without moving it. `other` is left empty. */
void arena_absorb(struct arena *arena, struct arena *other);

void arena_release(struct arena *arena);

#endif
