/* A repair in place saves the journal three times, however many files it changes.
 *
 *   1. The first save names the folders that get temporary files, so that what a killed run leaves
 *      in them can be found. Then the new folders are made, and every file is read for its new hash
 *      and for the bytes that it loses. Meanwhile the largest files get their new versions, under
 *      temporary names. Only those do, because each one holds a descriptor.
 *   2. The second save has every change. Then the files are replaced, and last the RECORDs.
 *   3. All of that is pending until the third save settles it.
 *
 * An entry says what may have happened, not what has: taking it back starts from the hash of the
 * file, so the moment at which a run stopped does not matter. */
#include "patcher/apply/in_place.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "patcher/apply/change_plan.h"
#include "patcher/apply/installed_record.h"
#include "patcher/apply/replacement.h"
#include "patcher/base/file.h"
#include "patcher/base/path.h"

enum { MOST_STAGED_EARLY = 12, NEW_FILE_MODE = 0755 };

struct task {
    struct write *write;
    bool is_early;
    struct staged_file staged;
    struct arena arena; /* for the journal entry, since a thread fills it in */
};

struct repair {
    struct journalled_folder folder;
    struct change_plan plan;
    struct workers workers;
    struct task *tasks; /* in the plan's order, and then those of the RECORDs */
    size_t count;
    struct task **largest_first;
    size_t early_count; /* of the first of those */
};

bool in_place_check(const char *root, const struct file_changes *changes, struct error *err)
{
    struct journalled_folder folder = {0};
    struct change_plan plan;
    bool ok = changes->count == 0
           || (journalled_folder_open(&folder, root, err)
               && change_plan_make(&plan, &folder, changes, err));
    journalled_folder_release(&folder);
    return ok;
}

static int compare_sizes(const void *left, const void *right)
{
    const struct write *a = (*(const struct task *const *)left)->write;
    const struct write *b = (*(const struct task *const *)right)->write;
    if (a->entry.size != b->entry.size)
        return a->entry.size > b->entry.size ? -1 : 1;
    return strcmp(a->path, b->path);
}

static void make_tasks(struct repair *repair)
{
    struct arena *arena = &repair->folder.arena;
    const struct change_plan *plan = &repair->plan;
    uint64_t total = 0;
    repair->tasks =
        arena_alloc(arena, plan->writes.count + plan->records.count, sizeof(struct task));
    repair->largest_first = arena_alloc(arena, plan->writes.count, sizeof(struct task *));
    LIST_EACH (write, &plan->writes) {
        repair->largest_first[repair->count] = &repair->tasks[repair->count];
        repair->tasks[repair->count++].write = *write;
        total += (*write)->kept;
    }
    qsort(repair->largest_first, repair->count, sizeof(struct task *), compare_sizes);
    repair->early_count = MIN_OF(repair->count, (size_t)MOST_STAGED_EARLY);
    for (size_t i = 0; i < repair->early_count; i++)
        repair->largest_first[i]->is_early = true;
    workers_begin(&repair->workers, "writing", repair->folder.root, total);
}

static void journal_folder(struct journalled_folder *folder, enum journal_kind kind,
                           const char *path, mode_t mode)
{
    struct journal_entry entry = {
        .kind = kind, .path = journalled_folder_relative(folder, path), .mode = mode};
    LIST_PUSH(&folder->arena, &folder->journal, entry);
}

static bool prepare_folders(struct repair *repair, struct error *err)
{
    LIST_EACH (path, &repair->plan.used_folders)
        journal_folder(&repair->folder, JOURNAL_STAGING, *path, 0);
    LIST_EACH (path, &repair->plan.new_folders)
        journal_folder(&repair->folder, JOURNAL_NEW_FOLDER, *path, 0);
    bool ok = journalled_folder_save(&repair->folder, err);
    LIST_EACH (path, &repair->plan.new_folders)
        ok = ok && journalled_folder_create(&repair->folder, *path, NULL, err);
    return ok;
}

static bool open_original(const struct write *write, struct original *original, struct error *err)
{
    if (write->entry.kind == JOURNAL_NEW_FILE)
        return original_open_vacant(original, write->path, NEW_FILE_MODE, err);
    return original_open(original, write->path, &write->seen, err);
}

static bool stage(struct task *task, const struct original *original, const struct workers *workers,
                  struct error *err)
{
    struct revision revision = {original, task->write->kept, &task->write->patch};
    return task->write->entry.kind == JOURNAL_REMOVAL
        || revision_stage(&revision, NULL, workers, &task->staged, err);
}

static bool read_old(const struct original *original, uint64_t offset, size_t length,
                     struct slice *bytes, struct arena *arena, struct error *err)
{
    uint8_t *old = arena_alloc(arena, length + 1, 1);
    *bytes = (struct slice){old, length};
    return file_read_at(original->fd, offset, old, length, err)
        || error_prefix(err, "%s", original->path);
}

static bool keep_old_bytes(struct task *task, const struct original *original, struct error *err)
{
    struct journal_entry *entry = &task->write->entry;
    const struct patch *patch = &task->write->patch;
    entry->old_size = (uint64_t)original->status.st_size;
    entry->mode = original->status.st_mode & 0777;
    if (entry->kind != JOURNAL_EDIT)
        return read_old(original, 0, (size_t)entry->old_size, &entry->content, &task->arena, err);
    for (size_t i = 0; i < patch->count; i++) {
        struct old_range range = {.offset = patch->overwrites[i].offset};
        if (!read_old(original, range.offset, patch->overwrites[i].bytes.size, &range.bytes,
                      &task->arena, err))
            return false;
        LIST_PUSH(&task->arena, &entry->ranges, range);
    }
    return true;
}

static bool describe(struct task *task, const struct original *original, struct error *err)
{
    struct write *write = task->write;
    struct revision revision = {original, write->kept, &write->patch};
    return revision_digest(&revision, &write->entry.digest, err)
        && (write->entry.kind == JOURNAL_NEW_FILE
            || (keep_old_bytes(task, original, err)
                && original_describe(original, &write->entry.former, &task->arena, err)));
}

/* An early file is copied and hashed as two jobs, so that one large file keeps two
 * processors busy. */
static bool stage_or_describe(void *context, size_t index, struct error *err)
{
    const struct repair *repair = context;
    bool is_early = index < 2 * repair->early_count;
    struct task *task = repair->largest_first[is_early ? index / 2 : index - repair->early_count];
    struct original original = {0};
    bool ok = open_original(task->write, &original, err)
           && (is_early && index % 2 == 0 ? stage(task, &original, &repair->workers, err)
                                          : describe(task, &original, err));
    original_close(&original);
    return ok;
}

static struct recorded_files files_of_record(const struct planned_record *record,
                                             struct arena *arena)
{
    struct recorded_files files = {0};
    LIST_EACH (write, &record->listed) {
        const struct journal_entry *entry = &(*write)->entry;
        struct recorded_file file = {.path = (*write)->path,
                                     .relative = entry->path,
                                     .size = entry->size,
                                     .digest = entry->digest,
                                     .is_new = entry->kind == JOURNAL_NEW_FILE
                                            || entry->kind == JOURNAL_REPLACEMENT,
                                     .is_removed = entry->kind == JOURNAL_REMOVAL};
        LIST_PUSH(arena, &files, file);
    }
    return files;
}

static bool add_record_task(struct repair *repair, const struct planned_record *record,
                            struct error *err)
{
    struct arena *arena = &repair->folder.arena;
    struct recorded_files files = files_of_record(record, arena);
    struct slice text;
    struct row_changes rows =
        installed_record_update(record->site, record->text, &files, &text, arena);
    if (rows.count == 0)
        return true;
    struct write *write = ARENA_NEW(arena, struct write);
    *write =
        (struct write){.path = record->path,
                       .seen = record->seen,
                       .patch = patch_of_bytes(text),
                       .entry = {.kind = JOURNAL_RECORD,
                                 .path = journalled_folder_relative(&repair->folder, record->path),
                                 .digest = digest_of(record->text),
                                 .rows = rows}};
    repair->tasks[repair->count++].write = write;
    struct original original = {0};
    bool ok = open_original(write, &original, err)
           && original_describe(&original, &write->entry.former, arena, err);
    original_close(&original);
    return ok;
}

static bool journal_changes(struct repair *repair, struct error *err)
{
    struct journalled_folder *folder = &repair->folder;
    if (!workers_run(&repair->workers, repair->count + repair->early_count, stage_or_describe,
                     repair, err))
        return false;
    LIST_EACH (record, &repair->plan.records)
        if (!add_record_task(repair, *record, err))
            return false;
    for (size_t i = 0; i < repair->count; i++)
        LIST_PUSH(&folder->arena, &folder->journal, repair->tasks[i].write->entry);
    LIST_EACH (path, &repair->plan.emptied_folders) {
        struct stat status;
        if (lstat(*path, &status) != 0)
            return error_set_errno(err, "%s", *path);
        journal_folder(folder, JOURNAL_EMPTIED_FOLDER, *path, status.st_mode & 07777);
    }
    return journalled_folder_save(folder, err);
}

/* Of the tasks that may run side by side, the early ones or the others. */
struct turn {
    const struct workers *workers;
    struct task *tasks;
    bool early;
};

static bool commit_task(void *context, size_t index, struct error *err)
{
    const struct turn *turn = context;
    struct task *task = &turn->tasks[index];
    if (task->is_early != turn->early)
        return true;
    struct original original = {0};
    bool ok = open_original(task->write, &original, err)
           && (task->is_early || stage(task, &original, turn->workers, err))
           && (task->write->entry.kind == JOURNAL_REMOVAL
                   ? original_remove(&original, err)
                   : original_replace(&original, &task->staged, err));
    staged_file_release(&task->staged);
    original_close(&original);
    return ok;
}

/* In each turn the early files go last. If the disk fills up before that, dropping them makes the
 * room that is needed to take the others back. */
static bool commit_tasks(struct repair *repair, struct error *err)
{
    struct task *end = repair->tasks + repair->count;
    for (struct task *first = repair->tasks, *next = first; first < end; first = next) {
        while (next < end && writes_share_a_turn(first->write, next->write))
            next++;
        for (int early = 0; early < 2; early++)
            if (!workers_run(&repair->workers, (size_t)(next - first), commit_task,
                             &(struct turn){&repair->workers, first, early}, err))
                return false;
    }
    return true;
}

static bool remove_emptied_folders(struct repair *repair, struct error *err)
{
    LIST_EACH (path, &repair->plan.emptied_folders)
        if (!journalled_folder_remove_empty(*path, err)
            || !folder_flush(path_folder(&repair->folder.arena, *path), err))
            return false;
    return true;
}

static bool settle(struct repair *repair, struct error *err)
{
    struct journal *journal = &repair->folder.journal;
    size_t first = journal->settled;
    for (size_t i = first; i < journal->count; i++)
        if (journal->items[i].kind != JOURNAL_STAGING)
            journal->items[journal->settled++] = journal->items[i];
    journal->count = journal->settled;
    if (journalled_folder_save(&repair->folder, err))
        return true;
    /* The failed save may have reached the disk, and then the repair would not be taken back. */
    struct error ignored;
    journal->settled = first;
    journalled_folder_save(&repair->folder, &ignored);
    return false;
}

static bool take_back(const struct repair *repair, struct error *err)
{
    struct error ignored;
    if (!in_place_recover(repair->folder.root, &repair->workers, &ignored))
        error_format(err, "%s; every file is whole, and the next run takes back what was changed",
                     err->message);
    return false;
}

static bool carry_out(struct repair *repair, struct error *err)
{
    make_tasks(repair);
    bool ok = prepare_folders(repair, err) && journal_changes(repair, err)
           && commit_tasks(repair, err) && remove_emptied_folders(repair, err)
           && settle(repair, err);
    for (size_t i = 0; i < repair->count; i++) {
        staged_file_release(&repair->tasks[i].staged);
        arena_release(&repair->tasks[i].arena);
    }
    return ok || take_back(repair, err);
}

bool in_place_apply(const char *root, const struct file_changes *changes,
                    const struct workers *workers, struct error *err)
{
    if (changes->count == 0)
        return true;
    struct repair repair = {.workers = replacement_workers(workers)};
    /* Settling this run must not settle one that was cut short. */
    bool ok =
        in_place_recover(root, workers, err) && journalled_folder_open(&repair.folder, root, err)
        && change_plan_make(&repair.plan, &repair.folder, changes, err) && carry_out(&repair, err);
    journalled_folder_release(&repair.folder);
    return ok;
}
