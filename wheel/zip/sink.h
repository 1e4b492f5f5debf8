/* Buffered writing to a file, which starts the way to the disk early so that the flush at the end
 * has little left to do. Errors give the cause only. */
#ifndef WHEELFIX_WHEEL_ZIP_SINK_H
#define WHEELFIX_WHEEL_ZIP_SINK_H

#include <stdint.h>

#include "patcher/base/workers.h"

struct sink {
    int fd;
    uint64_t position; /* of the next write; the caller may move it back, and up to `size` again */
    uint64_t size;
    uint8_t *buffer; /* holds the bytes from `written` to `size` */
    uint64_t written, sent;
    uint64_t revised; /* `size` when the caller last went back: headers lie up to here, and stay
                         cached */
};

/* `fd` is an empty file, and stays the caller's. */
void sink_open(struct sink *sink, int fd);
bool sink_write(struct sink *sink, const uint8_t *data, size_t length, struct error *err);

/* Hands the buffered bytes to the kernel. */
bool sink_drain(struct sink *sink, struct error *err);
void sink_release(struct sink *sink);

/* Fills the empty file `to` with the first `size` bytes of `from`, reporting them as progress. */
bool sink_copy_file(int from, int to, uint64_t size, const struct workers *workers,
                    struct error *err);

#endif
