/* The compressed bytes of the files that one run adds to its wheels. A release has a wheel for each
 * Python, and all gain the same libraries with the same edits, so each is compressed once. The
 * bytes are those that a wheel would get alone. For one thread and one compression level. */
#ifndef WHEELFIX_WHEEL_PACKED_FILES_H
#define WHEELFIX_WHEEL_PACKED_FILES_H

#include "patcher/base/list.h"
#include "patcher/base/map.h"
#include "wheel/zip/compression.h"

/* A zeroed struct is empty, and safe to release. */
struct packed_files {
    struct arena arena;
    struct spool *spool;
    struct map by_key;
    struct {
        LIST_OF(struct compressed_file *);
    } files;
};

/* Where the bytes have to be put, to be kept. Its temporary file lies beside the first `output`. */
struct spool *packed_files_spool(struct packed_files *files, const char *output);

/* `identity` is equal for equal files. The key lives in the arena. */
const char *packed_files_key(const char *identity, const struct patch *patch, struct arena *arena);

/* NULL if it is not there. */
const struct compressed_file *packed_files_find(const struct packed_files *files, const char *key);

void packed_files_keep(struct packed_files *files, const char *key,
                       const struct compressed_file *file);

void packed_files_release(struct packed_files *files);

#endif
