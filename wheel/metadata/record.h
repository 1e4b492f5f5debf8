/* RECORD: the CSV list of a distribution's files, with their hashes and sizes. */
#ifndef WHEELFIX_WHEEL_METADATA_RECORD_H
#define WHEELFIX_WHEEL_METADATA_RECORD_H

#include "patcher/base/buffer.h"
#include "patcher/base/digest.h"
#include "patcher/base/list.h"
#include "wheel/metadata/record_hash.h"

/* The largest RECORD, METADATA or WHEEL that is read. */
#define METADATA_SIZE_LIMIT ((size_t)128 << 20)

struct record_row {
    const char *path, *hash, *size; /* unquoted; "" for an empty or absent column */
    size_t start, end;              /* the row's bytes in the text, with its line ending */
    size_t columns;                 /* three in a sound row */
};

struct record {
    LIST_OF(struct record_row);
};

/* Never fails: it skips blank lines and a BOM, and reads bad quoting as Python's csv does. */
void record_parse(struct record *record, struct slice text, struct arena *arena);

/* Appends one row, quoted where needed. Without `digest` the hash and size stay empty. */
void record_append_row(struct buffer *text, const char *path, const struct digest *digest,
                       uint64_t size, const char *line_ending);

/* The same for a hash of any algorithm. */
void record_append_hashed_row(struct buffer *text, const char *path, const struct record_hash *hash,
                              uint64_t size, const char *line_ending);

#endif
