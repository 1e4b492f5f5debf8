/* Bytes that can be read at any offset without being held whole: a file, a slice, a member of an
 * archive. One thread uses a source at a time. A zeroed source is safe to close. */
#ifndef WHEELFIX_BASE_SOURCE_H
#define WHEELFIX_BASE_SOURCE_H

#include <stdint.h>

#include "patcher/base/error.h"
#include "patcher/base/slice.h"

struct source {
    uint64_t size;
    /* Gets only ranges that are not empty and lie inside `size`. */
    bool (*read)(void *state, uint64_t offset, void *out, size_t length, struct error *err);
    void (*close)(void *state); /* may be NULL */
    void *state;
    bool broken; /* a read inside the bounds failed: the fault is the medium's, not the format's */
};

/* Reads exactly `length` bytes. A range past the end is an error. */
bool source_read(struct source *source, uint64_t offset, void *out, size_t length,
                 struct error *err);

/* The bytes must outlive the source. */
void source_open_slice(struct source *source, struct slice bytes);

/* Opens a regular file, following links. Never blocks on a FIFO or a device. */
bool source_open_file(struct source *source, const char *path, struct error *err);

void source_close(struct source *source);

#endif
