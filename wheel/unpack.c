#include "wheel/unpack.h"

#include <fcntl.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "wheel/state.h"
#include "wheel/zip/inflater.h"

enum { CHUNK_SIZE = 64 << 10 };

static bool write_content(const struct stream *stream, int fd, struct error *err)
{
    struct inflater *inflater = inflater_open(stream, decoder_fastest());
    uint8_t chunk[CHUNK_SIZE];
    bool ok = true;
    for (uint64_t at = 0; ok && at < stream->size; at += sizeof chunk) {
        size_t length = (size_t)MIN_OF(stream->size - at, sizeof chunk);
        ok = inflater_read(inflater, chunk, length, err)
          && file_write_at(fd, at, chunk, length, err);
    }
    inflater_close(inflater);
    return ok;
}

bool wheel_unpack_member(const struct wheel *wheel, size_t index, const char *path,
                         struct error *err)
{
    const struct entry *entry = &wheel->state->archive.entries[index];
    bool is_executable =
        entry->traits.attributes >> 16 & 0111 || wheel->members[index].scheme == SCHEME_SCRIPTS;
    if (!input_begin(&wheel->state->input, err))
        return false;
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
                  is_executable ? 0700 : 0600);
    bool ok =
        fd >= 0 ? write_content(&entry->stream, fd, err) : error_set_errno(err, "cannot create");
    if (fd >= 0)
        close(fd);
    input_end(&wheel->state->input);
    return ok || error_prefix(err, "%s", path);
}
