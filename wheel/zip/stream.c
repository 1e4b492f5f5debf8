#include "wheel/zip/stream.h"

#include <assert.h>
#include <stdlib.h>

#include "patcher/base/file.h"
#include "patcher/base/memory.h"

struct stream_part {
    uint64_t start;
    struct extent extent;
};

/* Doubles an array whenever its count reaches a power of two, so that it needs no capacity. */
static void *make_room(void *items, size_t count, size_t item_size)
{
    bool full = (count & (count - 1)) == 0;
    return full ? memory_resize(items, count ? count * 2 : 1, item_size) : items;
}

void stream_append(struct stream *stream, struct extent extent)
{
    if (extent.size == 0)
        return;
    stream->parts = make_room(stream->parts, stream->part_count, sizeof *stream->parts);
    stream->parts[stream->part_count++] = (struct stream_part){stream->packed_size, extent};
    stream->packed_size += extent.size;
}

/* As much of the packed range as lies in one place. */
static struct extent extent_at(const struct stream *stream, uint64_t start, uint64_t end)
{
    assert(start < end && end <= stream->packed_size);
    size_t low = 0;
    for (size_t high = stream->part_count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (stream->parts[middle].start <= start)
            low = middle;
        else
            high = middle;
    }
    struct extent extent = stream->parts[low].extent;
    uint64_t skipped = start - stream->parts[low].start;
    extent.offset += skipped;
    extent.size = MIN_OF(extent.size - skipped, end - start);
    return extent;
}

void stream_append_range(struct stream *stream, const struct stream *from, uint64_t start,
                         uint64_t end)
{
    while (start < end) {
        struct extent extent = extent_at(from, start, end);
        stream_append(stream, extent);
        start += extent.size;
    }
}

void stream_set_input(struct stream *stream, const struct input *input)
{
    for (size_t i = 0; i < stream->part_count; i++)
        stream->parts[i].extent.input = input;
}

static bool read_extent(struct extent extent, uint8_t *out, struct error *err)
{
    size_t size = (size_t)extent.size;
    if (extent.data) {
        memcpy(out, extent.data + extent.offset, size);
        return true;
    }
    return extent.input ? input_read(extent.input, extent.offset, out, size, err)
                        : file_read_at(extent.fd, extent.offset, out, size, err);
}

bool stream_read_packed(const struct stream *stream, uint64_t offset, void *out, size_t length,
                        struct error *err)
{
    if (!range_fits(offset, length, stream->packed_size))
        return error_set(err, "the data is cut short");
    for (size_t done = 0; done < length;) {
        struct extent extent = extent_at(stream, offset + done, offset + length);
        if (!read_extent(extent, (uint8_t *)out + done, err))
            return false;
        done += (size_t)extent.size;
    }
    return true;
}

void stream_add_checkpoint(struct stream *stream, struct checkpoint checkpoint)
{
    struct slice window = checkpoint.window;
    if (!stream->borrows_windows)
        checkpoint.window.data =
            memcpy(memory_resize(NULL, window.size, 1), window.data, window.size);
    stream->checkpoints =
        make_room(stream->checkpoints, stream->checkpoint_count, sizeof checkpoint);
    stream->checkpoints[stream->checkpoint_count++] = checkpoint;
}

static size_t checkpoints_up_to(const struct stream *stream, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = stream->checkpoint_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (stream->checkpoints[middle].at.offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct checkpoint stream_checkpoint_before(const struct stream *stream, uint64_t offset)
{
    size_t count = checkpoints_up_to(stream, offset);
    return count ? stream->checkpoints[count - 1] : (struct checkpoint){0};
}

uint64_t stream_next_checkpoint(const struct stream *stream, uint64_t offset)
{
    size_t count = checkpoints_up_to(stream, offset);
    return count < stream->checkpoint_count ? stream->checkpoints[count].at.offset : stream->size;
}

void stream_drop_checkpoints(struct stream *stream)
{
    for (size_t i = 0; !stream->borrows_windows && i < stream->checkpoint_count; i++)
        free((void *)stream->checkpoints[i].window.data);
    free(stream->checkpoints);
    stream->checkpoints = NULL;
    stream->checkpoint_count = 0;
}

void stream_release(struct stream *stream)
{
    stream_drop_checkpoints(stream);
    free(stream->parts);
    *stream = (struct stream){0};
}
