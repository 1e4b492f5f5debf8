/* What the tests and the fuzzers of patcher/gpu/ share. */
#ifndef WHEELFIX_TESTS_GPU_KIT_H
#define WHEELFIX_TESTS_GPU_KIT_H

#include "patcher/base/buffer.h"
#include "patcher/gpu/code/header_cache.h"

enum { SECTION_OFFSET = 4096 };

/* An ELF file whose only section lies at SECTION_OFFSET. */
struct slice file_with_section(struct arena *arena, const char *name, struct slice content);

/* Appends a container. `targets` is like "sm_90a compute_80", and the PTX has version 8.4. */
void append_fat_binary(struct buffer *out, const char *targets, size_t payload);

/* Feeds the whole file, in pieces of that size. */
void feed_in_pieces(struct header_cache *cache, struct slice file, size_t piece);

/* Reads `content` as that section, directly and through a cache, and judges it for some cards.
 * Aborts if the two differ, or if the result breaks what code.h promises. */
void exercise_section(const char *name, struct slice content);

#endif
