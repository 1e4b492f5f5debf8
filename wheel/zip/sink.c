#include "wheel/zip/sink.h"

#include <fcntl.h>
#include <stdlib.h>

#include "patcher/base/file.h"

enum { BUFFER_SIZE = 256 << 10, SEND_SIZE = 8 << 20 };

/* How far behind the end of the file the disk has probably caught up, at best and at worst. */
enum { NEAREST_SETTLED = 16 << 20, FARTHEST_SETTLED = 128 << 20 };

/* Only a hint: the flush at the end reports any failure. */
static void start_write_back(int fd, uint64_t start, uint64_t end)
{
    (void)sync_file_range(fd, (off_t)start, (off_t)(end - start), SYNC_FILE_RANGE_WRITE);
}

/* Lets the kernel reuse the pages after `keep` that have reached the disk. A gigabyte of fresh ones
 * costs up to seconds in a virtual machine, and could push the input out of the cache. */
static void recycle_pages(int fd, uint64_t keep, uint64_t end)
{
    uint64_t start = end - keep > FARTHEST_SETTLED ? end - FARTHEST_SETTLED : keep;
    if (end - start > NEAREST_SETTLED + SEND_SIZE)
        (void)posix_fadvise(fd, (off_t)(start + SEND_SIZE),
                            (off_t)(end - start - SEND_SIZE - NEAREST_SETTLED),
                            POSIX_FADV_DONTNEED);
}

void sink_open(struct sink *sink, int fd)
{
    *sink = (struct sink){.fd = fd, .buffer = memory_resize(NULL, BUFFER_SIZE, 1)};
}

bool sink_drain(struct sink *sink, struct error *err)
{
    if (!file_write_at(sink->fd, sink->written, sink->buffer, (size_t)(sink->size - sink->written),
                       err))
        return false;
    sink->written = sink->size;
    if (sink->written - sink->sent >= SEND_SIZE) {
        start_write_back(sink->fd, sink->sent, sink->written);
        recycle_pages(sink->fd, sink->revised, sink->written);
        sink->sent = sink->written;
    }
    return true;
}

bool sink_write(struct sink *sink, const uint8_t *data, size_t length, struct error *err)
{
    if (sink->position < sink->size)
        sink->revised = sink->size;
    while (length) {
        if (sink->position == sink->written + BUFFER_SIZE && !sink_drain(sink, err))
            return false;
        bool buffered = sink->position >= sink->written;
        uint64_t room = sink->written + (buffered ? BUFFER_SIZE : 0) - sink->position;
        size_t part = (size_t)MIN_OF((uint64_t)length, room);
        if (buffered)
            memcpy(sink->buffer + (sink->position - sink->written), data, part);
        else if (!file_write_at(sink->fd, sink->position, data, part, err))
            return false;
        data += part;
        length -= part;
        sink->position += part;
        sink->size = MAX_OF(sink->size, sink->position);
    }
    return true;
}

void sink_release(struct sink *sink)
{
    free(sink->buffer);
    *sink = (struct sink){0};
}

bool sink_copy_file(int from, int to, uint64_t size, const struct workers *workers,
                    struct error *err)
{
    for (uint64_t at = 0; at < size; at += SEND_SIZE) {
        uint64_t length = MIN_OF(size - at, SEND_SIZE);
        if (!file_copy_range(from, at, to, at, length, err))
            return false;
        start_write_back(to, at, at + length);
        recycle_pages(to, 0, at + length);
        workers_advance(workers, length);
    }
    return true;
}
