/* The directory of a zip archive. Errors give the cause and leave the path to the caller. */
#ifndef WHEELFIX_WHEEL_ZIP_ARCHIVE_H
#define WHEELFIX_WHEEL_ZIP_ARCHIVE_H

#include "patcher/base/arena.h"
#include "wheel/zip/entry.h"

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
