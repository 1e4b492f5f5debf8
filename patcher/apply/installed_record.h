/* Changing some rows of an installed RECORD, and changing them back. Every other byte stays. */
#ifndef WHEELFIX_APPLY_INSTALLED_RECORD_H
#define WHEELFIX_APPLY_INSTALLED_RECORD_H

#include "patcher/apply/journal.h"
#include "patcher/base/map.h"

struct recorded_file {
    const char *path;     /* absolute, with the links of its folder resolved */
    const char *relative; /* becomes the `file` of its row changes */
    uint64_t size;
    struct digest digest;
    bool is_new; /* gets a row if it has none */
};

struct recorded_files {
    LIST_OF(struct recorded_file);
};

/* Appends to `out` the `text` of the RECORD at `path`, with rows that describe `files`. Returns
 * what differs. */
struct row_changes installed_record_update(const char *path, struct slice text,
                                           const struct recorded_files *files, struct buffer *out,
                                           struct arena *arena);

/* Takes back, in `text`, those changes whose rows are still as they were written. An added row
 * stays if its file is a key of `staying`. Returns whether anything changed. */
bool installed_record_revert(struct buffer *text, const struct row_changes *changes,
                             const struct map *staying);

/* Adds as keys the absolute paths that the RECORDs of the site folder `site` list. */
void installed_record_list_owned(const char *site, struct map *owned, struct arena *arena);

#endif
