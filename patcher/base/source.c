#include "patcher/base/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/memory.h"

bool source_read(struct source *source, uint64_t offset, void *out, size_t length,
                 struct error *err)
{
    if (!range_fits(offset, length, source->size))
        return error_set(err, "%zu bytes at offset %" PRIu64 " lie past the end of the file",
                         length, offset);
    if (length == 0 || source->read(source->state, offset, out, length, err))
        return true;
    source->broken = true;
    return false;
}

static bool read_memory(void *state, uint64_t offset, void *out, size_t length, struct error *err)
{
    (void)err;
    memcpy(out, (const uint8_t *)state + offset, length);
    return true;
}

void source_open_slice(struct source *source, struct slice bytes)
{
    *source = (struct source){.size = bytes.size, .read = read_memory, .state = (void *)bytes.data};
}

static bool read_descriptor(void *state, uint64_t offset, void *out, size_t length,
                            struct error *err)
{
    return file_read_at(*(int *)state, offset, out, length, err);
}

static void close_descriptor(void *state)
{
    close(*(int *)state);
    free(state);
}

bool source_open_file(struct source *source, const char *path, struct error *err)
{
    struct stat status;
    int fd = file_open_regular(path, &status, err);
    if (fd < 0)
        return false;
    int *state = memory_alloc(1, sizeof *state);
    *state = fd;
    *source = (struct source){.size = (uint64_t)status.st_size,
                              .read = read_descriptor,
                              .close = close_descriptor,
                              .state = state};
    return true;
}

void source_close(struct source *source)
{
    if (source->close)
        source->close(source->state);
    *source = (struct source){0};
}
