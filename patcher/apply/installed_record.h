/* Reading an installed RECORD, changing some of its rows, and changing them back. Every other byte
 * stays. */
#ifndef WHEELFIX_APPLY_INSTALLED_RECORD_H
#define WHEELFIX_APPLY_INSTALLED_RECORD_H

#include "patcher/apply/journal.h"
#include "patcher/base/map.h"

/* Only a RECORD that has no name on disk is absent. One that cannot be reached is not. */
bool installed_record_is_absent(const char *path);

/* Fails, naming `path` and the cause, if `text` is not understood as a RECORD. */
bool installed_record_check(const char *path, struct slice text, struct error *err);

/* Reads a RECORD into the empty `text`, and checks it. */
bool installed_record_read(const char *path, struct buffer *text, struct error *err);

struct recorded_file {
    const char *path;     /* absolute, with the links of its folder resolved */
    const char *relative; /* becomes the `file` of its row changes */
    uint64_t size;
    struct digest digest;
    bool is_new;     /* gets a row if it has none */
    bool is_removed; /* loses its rows */
};

struct recorded_files {
    LIST_OF(struct recorded_file);
};

/* Sets `updated` to the `text` of a RECORD of the site folder `site`, with rows that describe
 * `files`. Returns what differs. */
struct row_changes installed_record_update(const char *site, struct slice text,
                                           const struct recorded_files *files,
                                           struct slice *updated, struct arena *arena);

/* Takes back, in `text`, those changes whose rows are still as they were written. An added row
 * stays if its file is a key of `staying`. Returns whether anything changed. */
bool installed_record_revert(struct buffer *text, const struct row_changes *changes,
                             const struct map *staying);

/* After installed_record_revert, puts the rows that were cut out back in their places. Returns
 * whether there were any. */
bool installed_record_put_back(struct buffer *text, const struct row_changes *changes);

/* What the RECORDs of a site folder list. */
struct site_listing {
    struct map paths;    /* absolute, as keys */
    const char *failure; /* the error for a RECORD that could not be read, or NULL */
};

struct site_listing installed_record_list_site(const char *site, struct arena *arena);

#endif
