/* Undo and recovery are one operation: taking back the pending entries of the journal. Undo first
 * makes them all pending, so whichever run comes after a killed one finishes its work. Each file
 * gets its final state in one rename, and the entries go only when all of that is on disk. */
#include <errno.h>
#include <unistd.h>

#include "patcher/apply/in_place.h"
#include "patcher/apply/replacement.h"
#include "patcher/apply/undo_plan.h"
#include "patcher/base/file.h"

struct undo {
    struct journalled_folder folder;
    struct undo_plan plan;
    struct workers workers;
};

static bool check_steps(struct undo *undo, const struct undo_steps *steps, struct error *err)
{
    LIST_EACH (step, steps)
        if (((*step)->action == UNDO_RESTORE || (*step)->action == UNDO_REMOVE)
            && !journalled_folder_check_writable(&undo->folder, (*step)->path, err))
            return false;
    return true;
}

static bool make_plan(struct undo *undo, struct error *err)
{
    struct journalled_folder *folder = &undo->folder;
    return undo_plan_make(&undo->plan, folder, &undo->workers, err)
        && check_steps(undo, &undo->plan.files, err) && check_steps(undo, &undo->plan.records, err)
        && journalled_folder_check_writable(folder, folder->journal_path, err)
        && (folder->journal.settled
            || journalled_folder_check_writable(folder, folder->journal_folder, err));
}

/* One pass over steps that have yet to be restored. */
struct pass {
    const struct workers *workers;
    struct undo_steps steps;
    bool as_links;
    bool *done; /* for each step */
};

static bool restore_bytes(const struct undo_step *step, const struct revision *revision,
                          const struct workers *workers, struct error *err)
{
    struct staged_file staged = {0};
    const struct timespec *modified = step->former ? &step->former->modified : NULL;
    bool ok = revision_stage(revision, modified, workers, &staged, err)
           && original_replace(revision->original, &staged, err);
    staged_file_release(&staged);
    return ok;
}

/* A file that was removed comes back with its own mode, even in place of a later one. */
static bool open_original(const struct undo_step *step, struct original *original,
                          struct error *err)
{
    if (!step->removal)
        return original_open(original, step->path, &step->seen, err);
    mode_t mode = step->removal->entry->mode;
    if (!S_ISREG(step->seen.st_mode))
        return original_open_vacant(original, step->path, mode, err);
    bool ok = original_open(original, step->path, &step->seen, err);
    original->has_own_mode = true;
    original->mode = mode;
    return ok;
}

static bool restore_step(void *context, size_t index, struct error *err)
{
    const struct pass *pass = context;
    const struct undo_step *step = pass->steps.items[index];
    struct original original = {0};
    struct revision revision = {&original, step->kept, &step->patch};
    bool ok = open_original(step, &original, err);
    if (ok && !pass->as_links) {
        ok = restore_bytes(step, &revision, pass->workers, err);
        pass->done[index] = true;
    } else if (ok && revision_is_behind_link(&revision, step->former)) {
        ok = original_replace_with_link(&original, step->former, err);
        pass->done[index] = true;
        workers_advance(pass->workers, step->kept);
    }
    original_close(&original);
    return ok;
}

/* Leaves in `steps` those that could not become links again. */
static bool run_pass(struct undo *undo, struct undo_steps *steps, bool as_links, struct error *err)
{
    bool *done = arena_alloc(&undo->folder.arena, steps->count + 1, sizeof *done);
    struct pass pass = {&undo->workers, *steps, as_links, done};
    bool ok = workers_run(&undo->workers, steps->count, restore_step, &pass, err);
    *steps = (struct undo_steps){0};
    LIST_EACH (step, &pass.steps)
        if (!done[step - pass.steps.items])
            LIST_PUSH(&undo->folder.arena, steps, *step);
    return ok;
}

/* A link may lead to another repaired file, so it waits until no other can become its target. */
static bool restore_steps(struct undo *undo, const struct undo_steps *steps, struct error *err)
{
    struct undo_steps regular = {0};
    struct undo_steps links = {0};
    LIST_EACH (step, steps) {
        struct undo_steps *list = (*step)->former && (*step)->former->link ? &links : &regular;
        if ((*step)->action == UNDO_RESTORE)
            LIST_PUSH(&undo->folder.arena, list, *step);
    }
    bool ok = run_pass(undo, &regular, false, err);
    for (size_t before = 0; ok && links.count != before;) {
        before = links.count;
        ok = run_pass(undo, &links, true, err);
    }
    return ok && run_pass(undo, &links, false, err);
}

static bool restore_folders(struct undo *undo, const struct undo_event *removal, struct error *err)
{
    for (size_t i = removal->folders.count; i > 0; i--) {
        const struct emptied_folder *emptied = &removal->folders.items[i - 1];
        if (!journalled_folder_create(&undo->folder, emptied->path, &emptied->mode, err))
            return false;
    }
    return true;
}

static bool restore_files(struct undo *undo, struct error *err)
{
    uint64_t total = 0;
    LIST_EACH (step, &undo->plan.files) {
        if ((*step)->action != UNDO_RESTORE)
            continue;
        if ((*step)->removal && !restore_folders(undo, (*step)->removal, err))
            return false;
        total += (*step)->kept;
    }
    if (total)
        workers_begin(&undo->workers, "restoring", undo->folder.root, total);
    return restore_steps(undo, &undo->plan.files, err);
}

static bool remove_added(const struct undo_plan *plan, struct error *err)
{
    LIST_EACH (item, &plan->files) {
        const struct undo_step *step = *item;
        if (step->action != UNDO_REMOVE)
            continue;
        if (!original_expect(step->path, &step->seen, err))
            return false;
        if (unlink(step->path) != 0)
            return error_set_errno(err, "%s: cannot remove", step->path);
    }
    LIST_EACH (path, &plan->new_folders)
        if (!journalled_folder_remove_empty(*path, err))
            return false;
    return true;
}

static bool sweep_folders(struct undo *undo, struct error *err)
{
    LIST_EACH (path, &undo->plan.used_folders)
        if (!journalled_folder_sweep(&undo->folder, *path, err))
            return false;
    return journalled_folder_sweep(&undo->folder, undo->folder.journal_folder, err);
}

/* All of them: a killed run may have renamed a file without flushing its folder. */
static bool flush_folders(const struct undo_plan *plan, struct error *err)
{
    LIST_EACH (path, &plan->used_folders)
        if (folder_exists(*path) && !folder_flush(*path, err))
            return false;
    return true;
}

static bool carry_out(struct undo *undo, struct error *err)
{
    if (!restore_files(undo, err) || !remove_added(&undo->plan, err)
        || !restore_steps(undo, &undo->plan.records, err) || !flush_folders(&undo->plan, err))
        return false;
    undo->folder.journal.count = undo->folder.journal.settled;
    return journalled_folder_save(&undo->folder, err);
}

/* What a run leaves that is killed in its first save, or in its last. */
static bool tidy_journal_folder(struct journalled_folder *folder, struct error *err)
{
    return journalled_folder_sweep(folder, folder->journal_folder, err)
        && (folder->journal.count || journalled_folder_save(folder, err));
}

static void undo_release(struct undo *undo)
{
    undo_plan_release(&undo->plan);
    journalled_folder_release(&undo->folder);
}

bool in_place_recover(const char *root, const struct workers *workers, struct error *err)
{
    struct undo undo = {.workers = replacement_workers(workers)};
    bool ok = journalled_folder_open(&undo.folder, root, err);
    if (ok && undo.folder.journal.settled == undo.folder.journal.count)
        ok = tidy_journal_folder(&undo.folder, err);
    else if (ok)
        ok = make_plan(&undo, err) && sweep_folders(&undo, err) && carry_out(&undo, err);
    undo_release(&undo);
    return ok;
}

static void report_file(struct undo_outcome *outcome, const struct undo_step *step,
                        struct arena *arena)
{
    const char *path = arena_string(arena, step->path);
    if (step->action == UNDO_SKIP) {
        LIST_PUSH(arena, &outcome->skipped, path);
    } else if (step->action == UNDO_REMOVE) {
        LIST_PUSH(arena, &outcome->removed, path);
    } else if (step->action == UNDO_RESTORE && step->is_stored) {
        LIST_PUSH(arena, &outcome->put_back, path);
    } else if (step->action == UNDO_RESTORE) {
        struct undo_effect effect = undo_step_effect(step);
        LIST_PUSH(arena, &outcome->restored, path);
        if (effect.stack)
            LIST_PUSH(arena, &outcome->restored_stacks, path);
        if (effect.search_path || !effect.stack)
            LIST_PUSH(arena, &outcome->restored_paths, path);
    }
}

/* Reads the files, so it comes before they are restored. */
static struct undo_outcome outcome_of(const struct undo_plan *plan, struct arena *arena)
{
    struct undo_outcome outcome = {0};
    LIST_EACH (step, &plan->files)
        report_file(&outcome, *step, arena);
    LIST_EACH (step, &plan->records) {
        struct strings *list = (*step)->action == UNDO_SKIP ? &outcome.skipped : &outcome.records;
        if ((*step)->action != UNDO_NOTHING)
            LIST_PUSH(arena, list, arena_string(arena, (*step)->path));
    }
    struct strings *lists[] = {&outcome.restored, &outcome.restored_paths, &outcome.restored_stacks,
                               &outcome.put_back, &outcome.records,        &outcome.removed,
                               &outcome.skipped};
    for (size_t i = 0; i < ARRAY_COUNT(lists); i++)
        strings_sort(lists[i]);
    return outcome;
}

static bool undo_all(struct undo *undo, bool dry_run, struct undo_outcome *outcome,
                     struct arena *arena, struct error *err)
{
    struct journal *journal = &undo->folder.journal;
    if (journal->count == 0)
        return dry_run || tidy_journal_folder(&undo->folder, err);
    bool was_pending = journal->settled == 0;
    journal->settled = 0;
    if (!make_plan(undo, err))
        return false;
    *outcome = outcome_of(&undo->plan, arena);
    return dry_run
        || (sweep_folders(undo, err) && (was_pending || journalled_folder_save(&undo->folder, err))
            && carry_out(undo, err));
}

bool in_place_undo(const char *root, bool dry_run, const struct workers *workers,
                   struct undo_outcome *outcome, struct arena *arena, struct error *err)
{
    struct undo undo = {.workers = replacement_workers(workers)};
    *outcome = (struct undo_outcome){0};
    bool ok = journalled_folder_open(&undo.folder, root, err)
           && undo_all(&undo, dry_run, outcome, arena, err);
    if (!ok)
        *outcome = (struct undo_outcome){0};
    undo_release(&undo);
    return ok;
}

size_t in_place_mark(const char *root)
{
    struct journalled_folder folder = {0};
    struct error ignored;
    size_t mark = journalled_folder_open(&folder, root, &ignored) ? folder.journal.count : 0;
    journalled_folder_release(&folder);
    return mark;
}

bool in_place_take_back(const char *root, size_t mark, const struct workers *workers,
                        struct error *err)
{
    struct journalled_folder folder = {0};
    bool ok = journalled_folder_open(&folder, root, err);
    bool has_more = ok && folder.journal.settled > mark;
    if (has_more) {
        folder.journal.settled = mark;
        ok = journalled_folder_save(&folder, err);
    }
    journalled_folder_release(&folder);
    return ok && (!has_more || in_place_recover(root, workers, err));
}
