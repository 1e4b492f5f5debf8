#include "patcher/apply/undo_plan.h"

#include <stdlib.h>

#include "patcher/apply/installed_record.h"
#include "patcher/base/file.h"
#include "patcher/base/path.h"

/* The RECORDs in which one repair changed the row of one file, as they are today. */
struct listing {
    bool exists, is_intact; /* any of them */
};

/* The journal is read from its end, so each map holds only what happened after the entry at hand.
 */
struct planner {
    struct undo_plan *plan;
    struct journalled_folder *folder;
    struct arena *arena;
    const struct workers *workers;
    struct map files, records; /* the steps, by path */
    struct map used_folders;
    struct map sites;           /* site folder -> struct site_listing */
    struct map listings;        /* a file as the journal spells it -> struct listing */
    struct map emptied_folders; /* path -> the earliest such entry */
    struct map unlisted;        /* files whose rows a removal took from a RECORD that exists */
};

static void use_folder(struct planner *planner, const char *path)
{
    path = path_resolve(planner->arena, path);
    if (!path || !folder_exists(path) || !journalled_folder_reaches(planner->folder, path)
        || map_get(&planner->used_folders, path))
        return;
    map_put(planner->arena, &planner->used_folders, path, path);
    LIST_PUSH(planner->arena, &planner->plan->used_folders, path);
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

static void gather_record(struct planner *planner, struct undo_event *event)
{
    const char *path = journalled_folder_absolute(planner->folder, event->entry->path);
    struct undo_step *step =
        step_for(planner->arena, &planner->records, &planner->plan->records, path);
    if (journalled_folder_reaches(planner->folder, path))
        LIST_PUSH(planner->arena, &step->history, event);
}

static void note_listings(struct planner *planner, const struct undo_event *event, const char *path)
{
    bool exists = file_exists(path);
    LIST_EACH (row, &event->entry->rows) {
        struct listing *listing = map_get(&planner->listings, row->file);
        if (!listing) {
            listing = ARENA_NEW(planner->arena, struct listing);
            map_put(planner->arena, &planner->listings, row->file, listing);
        }
        listing->exists |= exists;
        listing->is_intact |= event->is_intact;
    }
}

/* The rows of a repair follow its files in the journal, so they are what has been noted since the
 * file's previous entry. A file that had no row goes by whether its RECORD, if any, exists. */
static struct listing take_listing(struct planner *planner, const struct journal_entry *entry)
{
    const struct listing *listing = map_get(&planner->listings, entry->path);
    map_put(planner->arena, &planner->listings, entry->path, NULL);
    if (listing)
        return *listing;
    bool exists =
        !entry->record || file_exists(journalled_folder_absolute(planner->folder, entry->record));
    return (struct listing){exists, exists};
}

/* An upgrade to a wheel that was itself repaired can bring the very bytes that a repair wrote.
 * They are then the new version's, whose RECORD has another name and lists them. */
static bool has_new_owner(struct planner *planner, struct undo_event *event, const char *path)
{
    struct arena *arena = planner->arena;
    const char *record = event->entry->record;
    if (!record)
        return false;
    record = journalled_folder_absolute(planner->folder, record);
    const char *site = path_folder(arena, path_folder(arena, record));
    struct site_listing *listing = map_get(&planner->sites, site);
    if (!listing) {
        listing = ARENA_NEW(arena, struct site_listing);
        *listing = installed_record_list_site(site, arena);
        map_put(arena, &planner->sites, site, listing);
    }
    event->doubt = listing->failure;
    return map_get(&listing->paths, path) || map_get(&planner->unlisted, path);
}

/* Returns whether the file has a place to come back to. */
static bool find_emptied_folders(struct planner *planner, struct undo_event *event,
                                 const char *path)
{
    for (;;) {
        path = path_folder(planner->arena, path);
        const struct journal_entry *emptied = map_get(&planner->emptied_folders, path);
        struct stat status;
        if (!emptied || (lstat(path, &status) == 0 && !S_ISDIR(status.st_mode)))
            return folder_exists(path);
        LIST_PUSH(planner->arena, &event->folders, (struct emptied_folder){path, emptied->mode});
    }
}

static void gather_file(struct planner *planner, struct undo_event *event, const char *path)
{
    /* A step without history is reported as skipped, if its file exists. */
    struct undo_step *step = step_for(planner->arena, &planner->files, &planner->plan->files, path);
    struct listing listing = take_listing(planner, event->entry);
    if (!journalled_folder_reaches(planner->folder, path))
        return;
    if (event->entry->kind == JOURNAL_REMOVAL) {
        event->is_intact = listing.is_intact && find_emptied_folders(planner, event, path);
        event->is_obsolete = !listing.exists;
        if (listing.exists && event->entry->record)
            map_put(planner->arena, &planner->unlisted, path, event);
    } else if (!listing.exists && has_new_owner(planner, event, path)) {
        return;
    }
    LIST_PUSH(planner->arena, &step->history, event);
}

static void gather_event(struct planner *planner, struct undo_event *event)
{
    const struct journal_entry *entry = event->entry;
    const char *path = journalled_folder_absolute(planner->folder, entry->path);
    bool in_reach = journalled_folder_reaches(planner->folder, path);
    use_folder(planner, entry->kind == JOURNAL_STAGING ? path : path_folder(planner->arena, path));
    switch (entry->kind) {
    case JOURNAL_STAGING:
        break;
    case JOURNAL_NEW_FOLDER:
        if (in_reach)
            LIST_PUSH(planner->arena, &planner->plan->new_folders, path);
        break;
    case JOURNAL_EMPTIED_FOLDER:
        if (in_reach)
            map_put(planner->arena, &planner->emptied_folders, path, entry);
        break;
    case JOURNAL_RECORD:
        note_listings(planner, event, path);
        break;
    case JOURNAL_NEW_FILE:
    case JOURNAL_EDIT:
    case JOURNAL_REPLACEMENT:
    case JOURNAL_REMOVAL:
        gather_file(planner, event, path);
    }
}

/* The RECORDs are read first, since they tell which installation a file's entry is about. */
static bool gather(struct planner *planner, struct error *err)
{
    const struct journal *journal = &planner->folder->journal;
    size_t count = journal->count - journal->settled;
    struct undo_event *events = arena_alloc(planner->arena, count + 1, sizeof *events);
    for (size_t i = 0; i < count; i++) {
        events[i].entry = &journal->items[journal->count - 1 - i];
        if (events[i].entry->kind == JOURNAL_RECORD)
            gather_record(planner, &events[i]);
    }
    LIST_EACH (step, &planner->plan->records)
        if (!undo_step_read_record(*step, err))
            return false;
    for (size_t i = 0; i < count; i++)
        gather_event(planner, &events[i]);
    return true;
}

static bool judge_file(void *context, size_t index, struct error *err)
{
    const struct planner *planner = context;
    struct undo_step *step = planner->plan->files.items[index];
    bool ok = undo_step_judge_file(step, err);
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
        if (!undo_step_look(*step, err))
            return false;
        total += (uint64_t)(*step)->seen.st_size;
    }
    qsort(files->items, files->count, sizeof(struct undo_step *), compare_steps);
    workers_begin(planner->workers, "verifying", planner->folder->root, total);
    return workers_run(planner->workers, files->count, judge_file, planner, err);
}

static void judge_records(struct planner *planner)
{
    /* An added file that stays keeps its row, so that it goes with its distribution. */
    struct map staying = {0};
    LIST_EACH (step, &planner->plan->files)
        if ((*step)->action == UNDO_SKIP)
            map_put(planner->arena, &staying,
                    journalled_folder_relative(planner->folder, (*step)->path), *step);
    LIST_EACH (step, &planner->plan->records)
        undo_step_judge_record(*step, &staying);
}

bool undo_plan_make(struct undo_plan *plan, struct journalled_folder *folder,
                    const struct workers *workers, struct error *err)
{
    struct planner planner = {
        .plan = plan, .folder = folder, .arena = &folder->arena, .workers = workers};
    if (!gather(&planner, err) || !judge_files(&planner, err))
        return false;
    judge_records(&planner);
    return true;
}

void undo_plan_release(struct undo_plan *plan)
{
    LIST_EACH (step, &plan->files)
        patch_release(&(*step)->patch);
    LIST_EACH (step, &plan->records)
        patch_release(&(*step)->patch);
    *plan = (struct undo_plan){0};
}
