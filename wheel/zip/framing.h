/* Where the records of a zip archive lie, and whether they fit together.
 *
 * libzip decodes the directory, but keeps offsets and raw times to itself, and notices neither
 * members that overlap nor bytes that belong to none. It also loads a directory of any size. */
#ifndef WHEELFIX_WHEEL_ZIP_FRAMING_H
#define WHEELFIX_WHEEL_ZIP_FRAMING_H

#include "wheel/zip/entry.h"

struct framing {
    int fd;
    uint64_t start, end; /* of the archive, without bytes that were put before or after it */
    uint64_t directory_offset, directory_size; /* the offset is in the file */
    uint64_t stated_count;
    bool irregular;
};

/* Reads the end records. */
bool framing_locate(struct framing *framing, int fd, uint64_t file_size, struct error *err);

/* Takes entries as libzip read them, with each stream's `packed_size` set but no bytes in it.
 * Compares them with their local headers, and fills in offsets, times and those bytes. */
bool framing_place_entries(struct framing *framing, struct entry *entries, size_t count,
                           struct error *err);

/* Writes `dos_time` into both of the entry's headers. */
bool framing_set_time(int fd, const struct entry *entry, uint32_t dos_time, struct error *err);

#endif
