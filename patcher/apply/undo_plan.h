/* What taking back the pending entries of a journal comes to, for the files as they are now.
 * Making the plan writes nothing. */
#ifndef WHEELFIX_APPLY_UNDO_PLAN_H
#define WHEELFIX_APPLY_UNDO_PLAN_H

#include "patcher/apply/journalled_folder.h"
#include "patcher/apply/undo_step.h"
#include "patcher/base/workers.h"

struct undo_steps {
    LIST_OF(struct undo_step *);
};

/* Lives in the folder's arena, but for the patches. A zeroed plan is safe to release. */
struct undo_plan {
    struct undo_steps files;     /* largest first */
    struct undo_steps records;   /* skipped only if they are out of reach */
    struct strings new_folders;  /* children first */
    struct strings used_folders; /* those that may hold temporary files */
};

bool undo_plan_make(struct undo_plan *plan, struct journalled_folder *folder,
                    const struct workers *workers, struct error *err);

void undo_plan_release(struct undo_plan *plan);

#endif
