#include "patcher/apply/strip.h"

#include <stdlib.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/process.h"

enum { CHUNK_SIZE = 64 << 10, COMPLAINT_LIMIT = 1024 };

static const char *variable_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static bool write_bytes(const struct file *file, int fd, struct error *err)
{
    struct source source = {0};
    uint8_t chunk[CHUNK_SIZE];
    bool ok = file_open(file, &source, err);
    for (uint64_t at = 0; ok && at < source.size; at += sizeof chunk) {
        size_t length = (size_t)MIN_OF(source.size - at, sizeof chunk);
        ok = source_read(&source, at, chunk, length, err)
          && file_write_at(fd, at, chunk, length, err);
    }
    source_close(&source);
    return ok;
}

static bool run_strip(const char *path, struct error *err)
{
    const char *const arguments[] = {variable_or("STRIP", "strip"), "-s", "--", path, NULL};
    struct program_result result = {0};
    bool ok = process_run(&(struct program){.arguments = arguments,
                                            .capture_errors = true,
                                            .output_limit = COMPLAINT_LIMIT},
                          &result, err)
           || error_prefix(err, "%s", arguments[0]);
    const char *complaint = buffer_text(&result.output);
    if (ok && result.status)
        ok = error_set(err, "%s failed: %.*s", arguments[0], (int)strcspn(complaint, "\n"),
                       complaint);
    buffer_release(&result.output);
    return ok;
}

void strip_sweep(void)
{
    staged_file_sweep(variable_or("TMPDIR", "/tmp"));
}

bool strip_make_copy(const struct file *file, struct staged_file *copy, struct error *err)
{
    struct arena scratch = {0};
    bool ok =
        staged_file_open(copy, path_join(&scratch, variable_or("TMPDIR", "/tmp"), file->name), err)
        && write_bytes(file, copy->fd, err) && run_strip(staged_file_name(copy), err)
        && staged_file_reopen(copy, err);
    arena_release(&scratch);
    return ok || error_prefix(err, "%s: cannot be stripped", file->listed_name);
}
