/* Changing the files of an installed folder so that every change can be undone. */
#ifndef WHEELFIX_APPLY_IN_PLACE_H
#define WHEELFIX_APPLY_IN_PLACE_H

#include <sys/stat.h>

#include "patcher/apply/file_change.h"
#include "patcher/base/list.h"
#include "patcher/base/patch.h"
#include "patcher/base/staged_file.h"
#include "patcher/base/workers.h"

/* The right to change a folder. It is a lock on the folder itself, so it leaves no file behind
 * and ends with the process. A zeroed struct is safe to release. */
struct folder_lock {
    bool held;
    int fd;
};

/* Refuses, with a clear error, if another run holds it. */
bool folder_lock_take(struct folder_lock *lock, const char *root, struct error *err);
void folder_lock_release(struct folder_lock *lock);

/* These need the lock on `root`, except where they write nothing. */

/* Takes back a run that was cut short, and removes its temporary files. Call it before reading
 * the folder for a repair. Without such a run it writes nothing. */
bool in_place_recover(const char *root, const struct workers *workers, struct error *err);

/* Fails, naming the place, if a change could not be written, or one of its RECORDs cannot be read
 * or understood. Writes nothing. */
bool in_place_check(const char *root, const struct file_changes *changes, struct error *err);

/* Journals the changes, makes them and updates the RECORDs. After a failure every file is whole,
 * and what could be taken back at once has been. */
bool in_place_apply(const char *root, const struct file_changes *changes,
                    const struct workers *workers, struct error *err);

/* Absolute paths, in the arena. */
struct undo_outcome {
    struct strings restored; /* edited files that have their old bytes again */
    /* Those of `restored` that get another search path, and those that ask for an executable
     * stack again. Each restored file is in at least one of the two. */
    struct strings restored_paths, restored_stacks;
    struct strings put_back; /* files that a repair had removed or replaced */
    struct strings records;  /* RECORDs that have their old rows again */
    struct strings removed;  /* files that a repair had added */
    struct strings skipped;  /* changed by something else since, and left alone */
};

/* Takes back every repair and removes the journal. Without a journal the outcome is empty. With
 * `dry_run` it gives the same outcome and writes nothing. A RECORD that it needs, and cannot read
 * or understand, makes it fail before anything changes. */
bool in_place_undo(const char *root, bool dry_run, const struct workers *workers,
                   struct undo_outcome *outcome, struct arena *arena, struct error *err);

/* How many entries the folder's journal has. 0 if it cannot be read. */
size_t in_place_mark(const char *root);

/* Takes back the repairs that came after the mark, and keeps the earlier ones. */
bool in_place_take_back(const char *root, size_t mark, const struct workers *workers,
                        struct error *err);

#endif
