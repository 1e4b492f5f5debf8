/* The journal as data and as text. docs/contributing/journal-format.md is the specification;
 * journals that users already have must stay readable. Nothing here touches the disk. */
#ifndef WHEELFIX_APPLY_JOURNAL_H
#define WHEELFIX_APPLY_JOURNAL_H

#include <sys/types.h>
#include <time.h>

#include "patcher/base/buffer.h"
#include "patcher/base/digest.h"
#include "patcher/base/list.h"

/* The newest format. A journal is written in the oldest that can hold its entries. */
#define JOURNAL_FORMAT 2
#define JOURNAL_SIZE_LIMIT ((size_t)256 << 20)

enum journal_kind {
    JOURNAL_STAGING, /* a folder that may hold temporary files */
    JOURNAL_NEW_FOLDER,
    JOURNAL_NEW_FILE,
    JOURNAL_EDIT,
    JOURNAL_RECORD,
    /* From format 2 on. */
    JOURNAL_REPLACEMENT,
    JOURNAL_REMOVAL,
    JOURNAL_EMPTIED_FOLDER,
};

struct old_range {
    uint64_t offset;
    struct slice bytes;
};

/* Rows are given without their line endings, except for one that was cut out. */
struct row_change {
    const char *file;     /* what the row is about */
    struct slice written; /* empty if the row was cut out */
    struct slice old;     /* empty if the row was added */
    uint64_t offset;      /* where a row that was cut out began in the old text */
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
    const char *record;   /* a file: the first RECORD that lists it, or NULL */
    uint64_t size;        /* new file, edit, replacement: as written */
    struct digest digest; /* the same; RECORD: as it was before */
    uint64_t old_size;    /* edit, replacement, removal */
    struct slice content; /* replacement, removal: all of the old bytes */
    mode_t mode;          /* removal, emptied folder */
    struct {
        LIST_OF(struct old_range);
    } ranges;                  /* edit: ascending, apart, inside `old_size` */
    struct row_changes rows;   /* RECORD */
    struct former_file former; /* edit, replacement, removal, RECORD */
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
