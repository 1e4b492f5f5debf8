#include "patcher/apply/undo_plan.h"

#include <errno.h>
#include <stdlib.h>

#include "patcher/apply/installed_record.h"
#include "patcher/apply/replacement.h"
#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "wheel/record.h"

struct planner {
    struct undo_plan *plan;
    struct journalled_folder *folder;
    const struct workers *workers;
    struct map files, records; /* the steps, by path */
    struct map used_folders;
    struct map sites; /* site folder -> map of the paths that its RECORDs list */
};

/* An upgrade to a wheel that was itself repaired can bring the very bytes that a repair wrote.
 * They are then the new version's, whose RECORD has another name and lists them. */
static bool has_new_owner(struct planner *planner, const struct journal_entry *entry,
                          const char *path)
{
    struct arena *arena = &planner->folder->arena;
    if (!entry->record)
        return false;
    const char *record = journalled_folder_absolute(planner->folder, entry->record);
    if (file_exists(record))
        return false;
    const char *site = path_folder(arena, path_folder(arena, record));
    struct map *owned = map_get(&planner->sites, site);
    if (!owned) {
        owned = ARENA_NEW(arena, struct map);
        installed_record_list_owned(site, owned, arena);
        map_put(arena, &planner->sites, site, owned);
    }
    return map_get(owned, path) != NULL;
}

static void use_folder(struct planner *planner, const char *path)
{
    struct arena *arena = &planner->folder->arena;
    path = path_resolve(arena, path);
    if (!path || !folder_exists(path) || !journalled_folder_reaches(planner->folder, path)
        || map_get(&planner->used_folders, path))
        return;
    map_put(arena, &planner->used_folders, path, path);
    LIST_PUSH(arena, &planner->plan->used_folders, path);
}

static struct undo_step *step_for(struct arena *arena, struct map *known, struct undo_steps *steps,
                                  const char *path)
{
    struct undo_step *step = map_get(known, path);
    if (!step) {
        step = ARENA_NEW(arena, struct undo_step);
        step->path = path;
        map_put(arena, known, path, step);
        LIST_PUSH(arena, steps, step);
    }
    return step;
}

static void gather_entry(struct planner *planner, const struct journal_entry *entry)
{
    struct arena *arena = &planner->folder->arena;
    struct undo_plan *plan = planner->plan;
    const char *path = journalled_folder_absolute(planner->folder, entry->path);
    bool in_reach = journalled_folder_reaches(planner->folder, path);
    use_folder(planner, entry->kind == JOURNAL_STAGING ? path : path_folder(arena, path));
    if (entry->kind == JOURNAL_NEW_FOLDER && in_reach) {
        LIST_PUSH(arena, &plan->new_folders, path);
    } else if (entry->kind == JOURNAL_RECORD && in_reach) {
        struct undo_step *step = step_for(arena, &planner->records, &plan->records, path);
        LIST_PUSH(arena, &step->history, entry);
    } else if (entry->kind == JOURNAL_NEW_FILE || entry->kind == JOURNAL_EDIT) {
        /* A step without history is reported as skipped, if its file exists. */
        struct undo_step *step = step_for(arena, &planner->files, &plan->files, path);
        if (in_reach && !has_new_owner(planner, entry, path))
            LIST_PUSH(arena, &step->history, entry);
    }
}

/* Leaves `seen` zeroed unless the path leads to a regular file. */
static bool look_at(struct undo_step *step, struct error *err)
{
    struct stat status;
    if (lstat(step->path, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == ENAMETOOLONG
            || error_set_errno(err, "%s", step->path);
    step->action = UNDO_SKIP;
    if (stat(step->path, &status) == 0 && S_ISREG(status.st_mode))
        step->seen = status;
    return true;
}

/* Only the report depends on this: either way the file is left as it is. */
static bool looks_as_before(const struct undo_step *step)
{
    LIST_EACH (item, &step->history) {
        const struct journal_entry *entry = *item;
        if (entry->kind == JOURNAL_EDIT && entry->old_size == (uint64_t)step->seen.st_size
            && entry->former.modified.tv_sec == step->seen.st_mtim.tv_sec
            && entry->former.modified.tv_nsec == step->seen.st_mtim.tv_nsec)
            return true;
    }
    return false;
}

static void go_back(struct undo_step *step, const struct journal_entry *entry)
{
    step->action = entry->kind == JOURNAL_NEW_FILE ? UNDO_REMOVE : UNDO_RESTORE;
    step->kept = entry->old_size;
    step->former = &entry->former;
    LIST_EACH (range, &entry->ranges)
        patch_overwrite(&step->patch, range->offset, range->bytes.data, range->bytes.size);
}

/* Takes back each entry that wrote exactly the bytes reached so far. The others were never carried
 * out, have been taken back, or were replaced by an installer. */
static bool walk_history(struct undo_step *step, const struct original *original, struct error *err)
{
    struct digest digest;
    bool is_hashed = false;
    step->kept = (uint64_t)step->seen.st_size;
    for (size_t i = 0; i < step->history.count && step->action != UNDO_REMOVE; i++) {
        const struct journal_entry *entry = step->history.items[i];
        struct revision revision = {original, step->kept, &step->patch};
        if (entry->size != step->kept)
            continue;
        if (!is_hashed && !revision_digest(&revision, &digest, err))
            return false;
        is_hashed = !digest_equal(&digest, &entry->digest);
        if (!is_hashed)
            go_back(step, entry);
    }
    if (step->action == UNDO_SKIP && looks_as_before(step))
        step->action = UNDO_NOTHING;
    return true;
}

static bool judge_file(void *context, size_t index, struct error *err)
{
    const struct planner *planner = context;
    struct undo_step *step = planner->plan->files.items[index];
    struct original original = {0};
    bool ok = !S_ISREG(step->seen.st_mode) || step->history.count == 0
           || (original_open(&original, step->path, &step->seen, err)
               && walk_history(step, &original, err));
    original_close(&original);
    workers_advance(planner->workers, (uint64_t)step->seen.st_size);
    return ok;
}

static int compare_steps(const void *left, const void *right)
{
    const struct undo_step *a = *(const struct undo_step *const *)left;
    const struct undo_step *b = *(const struct undo_step *const *)right;
    if (a->seen.st_size != b->seen.st_size)
        return a->seen.st_size > b->seen.st_size ? -1 : 1;
    return strcmp(a->path, b->path);
}

static bool judge_files(struct planner *planner, struct error *err)
{
    struct undo_steps *files = &planner->plan->files;
    uint64_t total = 0;
    if (files->count == 0)
        return true;
    LIST_EACH (step, files) {
        if (!look_at(*step, err))
            return false;
        total += (uint64_t)(*step)->seen.st_size;
    }
    qsort(files->items, files->count, sizeof(struct undo_step *), compare_steps);
    workers_begin(planner->workers, "verifying", planner->folder->root, total);
    return workers_run(planner->workers, files->count, judge_file, planner, err);
}

static bool judge_record(struct undo_step *step, const struct map *staying, struct error *err)
{
    struct buffer *text = &step->patch.tail;
    if (!look_at(step, err))
        return false;
    step->action = UNDO_NOTHING;
    if (!S_ISREG(step->seen.st_mode))
        return true;
    if (!file_read_all(step->path, METADATA_SIZE_LIMIT, text, err))
        return false;
    LIST_EACH (entry, &step->history) {
        if (!installed_record_revert(text, &(*entry)->rows, staying))
            continue;
        struct digest digest = digest_of(buffer_slice(text));
        step->action = UNDO_RESTORE;
        step->former = digest_equal(&digest, &(*entry)->digest) ? &(*entry)->former : NULL;
    }
    return true;
}

static bool judge_records(struct planner *planner, struct error *err)
{
    /* An added file that stays keeps its row, so that it goes with its distribution. */
    struct map staying = {0};
    LIST_EACH (step, &planner->plan->files)
        if ((*step)->action == UNDO_SKIP)
            map_put(&planner->folder->arena, &staying,
                    journalled_folder_relative(planner->folder, (*step)->path), *step);
    LIST_EACH (step, &planner->plan->records)
        if (!judge_record(*step, &staying, err))
            return false;
    return true;
}

bool undo_plan_make(struct undo_plan *plan, struct journalled_folder *folder,
                    const struct workers *workers, struct error *err)
{
    struct planner planner = {.plan = plan, .folder = folder, .workers = workers};
    for (size_t i = folder->journal.count; i > folder->journal.settled; i--)
        gather_entry(&planner, &folder->journal.items[i - 1]);
    return judge_files(&planner, err) && judge_records(&planner, err);
}

void undo_plan_release(struct undo_plan *plan)
{
    LIST_EACH (step, &plan->files)
        patch_release(&(*step)->patch);
    LIST_EACH (step, &plan->records)
        patch_release(&(*step)->patch);
    *plan = (struct undo_plan){0};
}
