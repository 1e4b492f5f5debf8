/* What a list of file changes comes to, for the folder as it is now. Making the plan finds what can
 * be known to go wrong, and writes nothing. */
#ifndef WHEELFIX_APPLY_CHANGE_PLAN_H
#define WHEELFIX_APPLY_CHANGE_PLAN_H

#include "patcher/apply/file_change.h"
#include "patcher/apply/journalled_folder.h"

/* The journal holds a whole copy of a file that is removed or replaced. */
#define REMOVAL_SIZE_LIMIT (1 << 20)

/* A change to one path. The new version is the first `kept` bytes of the old one with `patch`. */
struct write {
    const char *path; /* with the links of its folders resolved */
    struct stat seen;
    uint64_t kept;
    struct patch patch; /* borrowed */
    unsigned links;     /* how many symbolic links lead from the path to the bytes */
    /* The plan gives the kind, the paths and the size. The rest needs the file's bytes. */
    struct journal_entry entry;
};

struct writes {
    LIST_OF(struct write *);
};

struct planned_record {
    const char *path;
    const char *site; /* what its rows are relative to */
    struct stat seen;
    struct slice text;
    struct writes listed;
};

/* Lives in the folder's arena. */
struct change_plan {
    struct writes writes; /* in the order in which they are to happen */
    struct {
        LIST_OF(struct planned_record *);
    } records;
    struct strings used_folders;    /* those that get temporary files */
    struct strings new_folders;     /* parents first */
    struct strings emptied_folders; /* children first */
};

bool change_plan_make(struct change_plan *plan, struct journalled_folder *folder,
                      const struct file_changes *changes, struct error *err);

/* Whether two neighbours in the plan's order may happen side by side. */
bool writes_share_a_turn(const struct write *a, const struct write *b);

#endif
