/* A member's bytes as they lie in an archive, stored or deflated, and the places from which they
 * can be inflated. Any number of threads may read one stream. A zeroed stream is empty. */
#ifndef WHEELFIX_WHEEL_ZIP_STREAM_H
#define WHEELFIX_WHEEL_ZIP_STREAM_H

#include "patcher/base/error.h"
#include "patcher/base/slice.h"
#include "wheel/zip/input.h"

/* How far back deflate can refer. */
enum { WINDOW_SIZE = 32768 };

/* Borrowed bytes: in memory if `data` is set, in `input` if that is, else in the file `fd`. */
struct extent {
    const uint8_t *data;
    const struct input *input;
    int fd;
    uint64_t offset, size;
};

/* A place between two deflate blocks. */
struct boundary {
    uint64_t bit;    /* in the packed bytes */
    uint64_t offset; /* in the content */
};

struct checkpoint {
    struct boundary at;
    struct slice window; /* the content just before it */
};

struct stream {
    bool deflated;
    bool borrows_windows;
    uint64_t size; /* of the content */
    uint64_t packed_size;
    struct stream_part *parts;
    size_t part_count;
    struct checkpoint *checkpoints; /* in order; the start of the stream is not listed */
    size_t checkpoint_count;
};

/* These add to the end of the packed bytes. */
void stream_append(struct stream *stream, struct extent extent);
void stream_append_range(struct stream *stream, const struct stream *from, uint64_t start,
                         uint64_t end);

/* Makes a stream that lies in one file read it through `input`. */
void stream_set_input(struct stream *stream, const struct input *input);

bool stream_read_packed(const struct stream *stream, uint64_t offset, void *out, size_t length,
                        struct error *err);

/* Copies the window, unless the stream borrows its windows. */
void stream_add_checkpoint(struct stream *stream, struct checkpoint checkpoint);

/* The last checkpoint at or before `offset`, or the start of the stream. */
struct checkpoint stream_checkpoint_before(const struct stream *stream, uint64_t offset);

/* The offset of the first checkpoint after `offset`, or the size of the content. */
uint64_t stream_next_checkpoint(const struct stream *stream, uint64_t offset);

void stream_drop_checkpoints(struct stream *stream);
void stream_release(struct stream *stream);

#endif
