/* Taking back the history of one path: what the file on disk becomes. Nothing here writes. */
#ifndef WHEELFIX_APPLY_UNDO_STEP_H
#define WHEELFIX_APPLY_UNDO_STEP_H

#include <sys/stat.h>

#include "patcher/apply/journal.h"
#include "patcher/base/map.h"
#include "patcher/base/patch.h"

enum undo_action {
    UNDO_NOTHING, /* gone, or as it was before */
    UNDO_SKIP,    /* changed by something else */
    UNDO_RESTORE,
    UNDO_REMOVE,
};

/* A folder that a repair removed because it was left empty. */
struct emptied_folder {
    const char *path; /* absolute */
    mode_t mode;
};

/* One entry of the journal, and what the folder says about it today. */
struct undo_event {
    const struct journal_entry *entry;
    /* Of a RECORD: nothing but later repairs has changed the text since. Of a removal: the same
     * installation is still there, so the file belongs in it. */
    bool is_intact;
    /* Of a removal: its distribution was uninstalled or upgraded, so it is not missed. */
    bool is_obsolete;
    /* Why it is not known whether the file has passed to another distribution, or NULL. */
    const char *doubt;
    struct {
        LIST_OF(struct emptied_folder);
    } folders; /* of a removal: those that went with the file, children first */
};

/* One path, however many repairs have changed it. */
struct undo_step {
    const char *path; /* absolute */
    struct {
        LIST_OF(struct undo_event *);
    } history; /* newest first */
    enum undo_action action;
    struct stat seen; /* zeroed unless the path leads to a regular file */
    /* To restore: the first `kept` bytes of the file with `patch`, as in a revision. */
    uint64_t kept;
    struct patch patch;
    const struct former_file *former; /* NULL for a RECORD that something else has changed too */
    bool is_stored;                   /* all of the bytes come from the journal */
    const struct undo_event *removal; /* the oldest that is taken back, or NULL */
};

/* Fills in `seen`. The action becomes UNDO_SKIP if anything has the name. */
bool undo_step_look(struct undo_step *step, struct error *err);

/* After undo_step_look, decides the action for a file that is no RECORD. */
bool undo_step_judge_file(struct undo_step *step, struct error *err);

/* A RECORD is judged in two parts, since the files depend on it and it depends on the files. The
 * first reads it and finds the events that are intact. It fails for one that cannot be read or
 * understood. The second decides the action; `staying` is as for installed_record_revert. */
bool undo_step_read_record(struct undo_step *step, struct error *err);
void undo_step_judge_record(struct undo_step *step, const struct map *staying);

/* What a loader will see differently once an edited file is restored. */
struct undo_effect {
    bool search_path, stack;
};

/* A file that is not ELF has no effect. */
struct undo_effect undo_step_effect(const struct undo_step *step);

#endif
