/* What taking back the pending entries of a journal comes to, for the files as they are now.
 * Making the plan writes nothing. */
#ifndef WHEELFIX_APPLY_UNDO_PLAN_H
#define WHEELFIX_APPLY_UNDO_PLAN_H

#include <sys/stat.h>

#include "patcher/apply/journalled_folder.h"
#include "patcher/base/patch.h"
#include "patcher/base/workers.h"

enum undo_action {
    UNDO_NOTHING, /* gone, or as it was before */
    UNDO_SKIP,    /* changed by something else */
    UNDO_RESTORE,
    UNDO_REMOVE,
};

/* One path, however many repairs have changed it. */
struct undo_step {
    const char *path; /* absolute */
    struct {
        LIST_OF(const struct journal_entry *);
    } history; /* newest first */
    enum undo_action action;
    struct stat seen;
    /* To restore: the first `kept` bytes of the file with `patch`, as in a revision. */
    uint64_t kept;
    struct patch patch;
    const struct former_file *former; /* NULL for a RECORD that something else has changed too */
};

struct undo_steps {
    LIST_OF(struct undo_step *);
};

/* Lives in the folder's arena, but for the patches. A zeroed plan is safe to release. */
struct undo_plan {
    struct undo_steps files;     /* largest first */
    struct undo_steps records;   /* restored or not; never skipped */
    struct strings new_folders;  /* children first */
    struct strings used_folders; /* those that may hold temporary files */
};

bool undo_plan_make(struct undo_plan *plan, struct journalled_folder *folder,
                    const struct workers *workers, struct error *err);

void undo_plan_release(struct undo_plan *plan);

#endif
