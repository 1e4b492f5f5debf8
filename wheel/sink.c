#include "wheel/sink.h"

#include <fcntl.h>
#include <stdlib.h>

#include "patcher/base/file.h"

enum { BUFFER_SIZE = 256 << 10, SEND_SIZE = 8 << 20 };

/* Only a hint: the flush at the end reports any failure. */
static void start_write_back(int fd, uint64_t start, uint64_t end)
{
    (void)sync_file_range(fd, (off_t)start, (off_t)(end - start), SYNC_FILE_RANGE_WRITE);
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
        sink->sent = sink->written;
    }
    return true;
}

bool sink_write(struct sink *sink, const uint8_t *data, size_t length, struct error *err)
{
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
        workers_advance(workers, length);
    }
    return true;
}
