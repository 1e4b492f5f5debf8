/* A member of a zip archive, as its directory describes it. */
#ifndef WHEELFIX_WHEEL_ZIP_ENTRY_H
#define WHEELFIX_WHEEL_ZIP_ENTRY_H

#include <time.h>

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

#endif
