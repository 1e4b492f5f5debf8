/* What the parsers of both vendors' containers share: checked reads of one section, and the limits.
 * Each function that returns false has put the reason into `code->trouble`. */
#ifndef WHEELFIX_GPU_CODE_READER_H
#define WHEELFIX_GPU_CODE_READER_H

#include "patcher/base/source.h"
#include "patcher/gpu/code/code.h"

/* Set the first six, and zero the rest. */
struct gpu_reader {
    struct source *source;
    uint64_t start, size; /* of the section */
    bool is_relocatable;
    struct gpu_code *code;
    struct arena *arena;

    uint64_t targets; /* of the container that is being read */
    size_t container_count, header_count;
};

bool gpu_reader_fail(struct gpu_reader *reader, const char *trouble);
bool gpu_reader_damaged(struct gpu_reader *reader);

/* `offset` counts from the start of the section. */
bool gpu_reader_read(struct gpu_reader *reader, uint64_t offset, void *out, size_t length);

/* Counts a header towards the limit. */
bool gpu_reader_count_header(struct gpu_reader *reader);

/* Adds to the container that is being read, and ends it. */
bool gpu_reader_add_target(struct gpu_reader *reader, const struct gpu_target *target);
bool gpu_reader_end_container(struct gpu_reader *reader);

static inline uint64_t little_endian(const uint8_t *bytes, size_t length)
{
    uint64_t value = 0;
    while (length--)
        value = value << 8 | bytes[length];
    return value;
}

#endif
