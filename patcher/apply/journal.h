/* The journal as data and as text. docs/journal-format.md is the specification; journals that
 * users already have must stay readable. Nothing here touches the disk. */
#ifndef WHEELFIX_APPLY_JOURNAL_H
#define WHEELFIX_APPLY_JOURNAL_H

#include <time.h>

#include "patcher/base/buffer.h"
#include "patcher/base/digest.h"
#include "patcher/base/list.h"

#define JOURNAL_FORMAT 1
#define JOURNAL_SIZE_LIMIT ((size_t)256 << 20)

enum journal_kind {
    JOURNAL_STAGING, /* a folder that may hold temporary files */
    JOURNAL_NEW_FOLDER,
    JOURNAL_NEW_FILE,
    JOURNAL_EDIT,
    JOURNAL_RECORD,
};

struct old_range {
    uint64_t offset;
    struct slice bytes;
};

/* Rows are given without their line endings. */
struct row_change {
    const char *file;     /* what the row is about */
    struct slice written; /* never empty */
    struct slice old;     /* empty if the row was added */
};

struct row_changes {
    LIST_OF(struct row_change);
};

/* What stood at a path before it was replaced, apart from its bytes. */
struct former_file {
    struct timespec modified;
    const char *link; /* the target if the path was a symbolic link, or NULL */
    struct timespec link_modified;
};

/* Paths are folded, and relative to the root. */
struct journal_entry {
    enum journal_kind kind;
    const char *path;
    const char *record;   /* new file, edit: the owner's RECORD, or NULL */
    uint64_t size;        /* new file, edit: as written */
    struct digest digest; /* new file, edit: as written; RECORD: as it was before */
    uint64_t old_size;    /* edit */
    struct {
        LIST_OF(struct old_range);
    } ranges;                  /* edit: ascending, apart, inside `old_size` */
    struct row_changes rows;   /* RECORD */
    struct former_file former; /* edit, RECORD */
};

/* Oldest first. The entries from `settled` on are pending: they belong to a repair or an undo that
 * has not ended, and the next run takes them back. A zeroed journal is empty. */
struct journal {
    LIST_OF(struct journal_entry);
    size_t settled;
};

/* Takes any bytes. The result lives in the arena and does not point into `text`. */
bool journal_parse(struct journal *journal, struct slice text, struct arena *arena,
                   struct error *err);

/* `text` must be empty. */
void journal_print(const struct journal *journal, struct buffer *text);

#endif
