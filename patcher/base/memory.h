/* Allocation that never returns NULL. When memory runs out the process says so, removes its
 * temporary files and exits with status 2. Release with free(). */
#ifndef WHEELFIX_BASE_MEMORY_H
#define WHEELFIX_BASE_MEMORY_H

#include <stddef.h>

#define ARRAY_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
#define NEVER_NULL __attribute__((returns_nonnull))

/* `count` zeroed items of `size` bytes. */
void *memory_alloc(size_t count, size_t size) NEVER_NULL;

/* As realloc: new bytes are not zeroed, and `block` may be NULL. */
void *memory_resize(void *block, size_t count, size_t size) NEVER_NULL;

char *memory_copy_string(const char *text) NEVER_NULL;

/* For a library call that reports a failed allocation. */
_Noreturn void memory_exhausted(void);

#endif
