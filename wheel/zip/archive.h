/* The directory of a zip archive. Errors give the cause and leave the path to the caller. */
#ifndef WHEELFIX_WHEEL_ZIP_ARCHIVE_H
#define WHEELFIX_WHEEL_ZIP_ARCHIVE_H

#include <time.h>

#include "patcher/base/arena.h"
#include "wheel/zip/stream.h"

#define MEMBER_COUNT_LIMIT ((size_t)1 << 20)

/* The archive's central directory, which holds every name. */
#define DIRECTORY_SIZE_LIMIT ((size_t)128 << 20)

/* What a copy of a member keeps, besides its name and its bytes. */
struct entry_traits {
    uint8_t system;      /* ZIP_OPSYS_* */
    uint32_t attributes; /* on Unix the mode is the upper half */
    uint32_t dos_time;   /* as in the headers: the date is the upper half */
    time_t local_time;   /* libzip's reading of that, which is not always exact */
};

struct entry {
    const char *name; /* UTF-8 */
    struct entry_traits traits;
    uint32_t crc;
    struct stream stream;
    uint64_t local_header, central_header; /* offsets in the file */
};

struct archive {
    struct entry *entries;
    size_t count;
    bool irregular; /* readable, but framed in a way that PyPI or uv refuses */
    struct arena arena;
};

/* Refuses what is not a zip archive, is past a limit, is encrypted or uses an unknown method, and
 * members that overlap. The streams borrow `fd`. Release the archive either way. */
bool archive_read(struct archive *archive, int fd, uint64_t file_size, struct error *err);

void archive_release(struct archive *archive);

/* Fails unless `crc`, taken of the content, is the one that the directory states. */
bool entry_check_crc(const struct entry *entry, uint32_t crc, struct error *err);

#endif
