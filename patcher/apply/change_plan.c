#include "patcher/apply/change_plan.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "patcher/apply/installed_record.h"
#include "patcher/apply/replacement.h"
#include "patcher/base/file.h"
#include "patcher/base/map.h"
#include "patcher/base/path.h"

enum { MOST_LINKS = 40 }; /* as in the kernel */

struct planner {
    struct change_plan *plan;
    struct journalled_folder *folder;
    struct arena *arena;
    struct map writes, records; /* by path */
    struct map used_folders;
    struct map staying;   /* the folders above a file that is written */
    struct map unremoved; /* folder -> how many of its names are not removed */
};

static bool check_place(struct journalled_folder *folder, const char *path, struct error *err)
{
    if (!journalled_folder_reaches(folder, path))
        return error_set(err, "%s: lies outside %s, and may be shared; repair it where it is", path,
                         folder->reach);
    return journalled_folder_check_writable(folder, path, err);
}

static enum journal_kind kind_of(const struct file_change *change)
{
    if (change->removes)
        return JOURNAL_REMOVAL;
    if (change->patch)
        return JOURNAL_EDIT;
    return change->replaces ? JOURNAL_REPLACEMENT : JOURNAL_NEW_FILE;
}

static unsigned count_links(const char *path, struct arena *arena)
{
    char target[PATH_MAX];
    unsigned links = 0;
    for (ssize_t length; links < MOST_LINKS && (length = readlink(path, target, PATH_MAX)) > 0;
         links++)
        path = path_join(arena, path_folder(arena, path),
                         arena_substring(arena, target, (size_t)length));
    return links;
}

static struct write *make_write(struct planner *planner, const struct file_change *change)
{
    struct write *write = ARENA_NEW(planner->arena, struct write);
    write->path = journalled_folder_absolute(planner->folder, change->path);
    write->seen = change->seen;
    write->links = count_links(write->path, planner->arena);
    write->entry.kind = kind_of(change);
    write->entry.path = journalled_folder_relative(planner->folder, write->path);
    if (write->entry.kind == JOURNAL_EDIT) {
        write->kept = (uint64_t)change->seen.st_size;
        write->patch = *change->patch;
    } else if (write->entry.kind != JOURNAL_REMOVAL) {
        write->patch = patch_of_bytes(change->content);
    }
    write->entry.size = write->kept + write->patch.tail.size;
    return write;
}

static bool check_write(struct planner *planner, const struct write *write, struct error *err)
{
    if (map_get(&planner->writes, write->path))
        return error_set(err, "%s: would be written twice", write->path);
    map_put(planner->arena, &planner->writes, write->path, write);
    if (!check_place(planner->folder, write->path, err))
        return false;
    if (write->entry.kind == JOURNAL_NEW_FILE)
        return original_expect_none(write->path, err);
    if (write->entry.kind != JOURNAL_EDIT && write->seen.st_size > REMOVAL_SIZE_LIMIT)
        return error_set(err, "%s: too large for the journal to keep a copy; remove it by hand",
                         write->path);
    return original_expect(write->path, &write->seen, err);
}

static bool read_record(struct planner *planner, struct planned_record *record, struct error *err)
{
    struct buffer text = {0};
    bool ok = check_place(planner->folder, record->path, err)
           && (stat(record->path, &record->seen) == 0 || error_set_errno(err, "%s", record->path))
           && installed_record_read(record->path, &text, err);
    record->text.data =
        (const uint8_t *)arena_substring(planner->arena, buffer_text(&text), text.size);
    record->text.size = text.size;
    buffer_release(&text);
    return ok;
}

static bool list_in_record(struct planner *planner, struct write *write, const char *given,
                           struct error *err)
{
    struct arena *arena = planner->arena;
    if (installed_record_is_absent(given))
        return true;
    const char *path = journalled_folder_absolute(planner->folder, given);
    struct planned_record *record = map_get(&planner->records, path);
    if (!record) {
        record = ARENA_NEW(arena, struct planned_record);
        record->path = path;
        /* Not from `path`, since the .dist-info folder may be a link to another place. */
        record->site = path_folder(
            arena, journalled_folder_absolute(planner->folder, path_folder(arena, given)));
        map_put(arena, &planner->records, path, record);
        LIST_PUSH(arena, &planner->plan->records, record);
        if (!read_record(planner, record, err))
            return false;
    }
    if (!record->listed.count || record->listed.items[record->listed.count - 1] != write)
        LIST_PUSH(arena, &record->listed, write);
    if (!write->entry.record)
        write->entry.record = journalled_folder_relative(planner->folder, path);
    return true;
}

static bool plan_change(struct planner *planner, const struct file_change *change,
                        struct error *err)
{
    struct write *write = make_write(planner, change);
    LIST_PUSH(planner->arena, &planner->plan->writes, write);
    bool ok = check_write(planner, write, err);
    LIST_EACH (record, &change->records)
        ok = ok && list_in_record(planner, write, *record, err);
    return ok;
}

/* The order of the writes, earliest turn first:
 *   - New files, so that no search path leads to a file that is not there yet.
 *   - Symbolic links, the longest chain first, since a link must still lead to the file that was
 *     seen, and that file may be changed too.
 *   - Replacements, then edits, then the removal of what the edited files no longer look for. */
static unsigned turn_of(const struct write *write)
{
    static const unsigned by_kind[] = {
        [JOURNAL_REPLACEMENT] = 1, [JOURNAL_EDIT] = 2, [JOURNAL_REMOVAL] = 3, [JOURNAL_RECORD] = 4};
    if (write->entry.kind == JOURNAL_NEW_FILE)
        return 0;
    return 1 + MOST_LINKS + (write->links ? 0 : by_kind[write->entry.kind]) - write->links;
}

bool writes_share_a_turn(const struct write *a, const struct write *b)
{
    return turn_of(a) == turn_of(b);
}

static int compare_writes(const void *left, const void *right)
{
    const struct write *a = *(const struct write *const *)left;
    const struct write *b = *(const struct write *const *)right;
    if (!writes_share_a_turn(a, b))
        return turn_of(a) < turn_of(b) ? -1 : 1;
    return strcmp(a->path, b->path);
}

static void use_folder_of(struct planner *planner, const char *path)
{
    struct arena *arena = planner->arena;
    const char *folder = path_folder(arena, path);
    if (map_get(&planner->used_folders, folder))
        return;
    map_put(arena, &planner->used_folders, folder, folder);
    LIST_PUSH(arena, &planner->plan->used_folders, folder);
    for (; !map_get(&planner->staying, folder); folder = path_folder(arena, folder)) {
        map_put(arena, &planner->staying, folder, folder);
        if (!folder_exists(folder))
            LIST_PUSH(arena, &planner->plan->new_folders, folder);
    }
}

/* Whether the folder is empty once this name too has gone from it. */
static bool count_removal(struct planner *planner, const char *folder)
{
    size_t *left = map_get(&planner->unremoved, folder);
    if (!left) {
        left = ARENA_NEW(planner->arena, size_t);
        *left = folder_list(planner->arena, folder).count;
        map_put(planner->arena, &planner->unremoved, folder, left);
    }
    return *left && --*left == 0;
}

/* An empty folder in a site folder would still be imported, as a namespace package. */
static bool empty_folders_above(struct planner *planner, const char *path, struct error *err)
{
    for (;;) {
        path = path_folder(planner->arena, path);
        if (map_get(&planner->staying, path) || !count_removal(planner, path))
            return true;
        if (!check_place(planner->folder, path, err))
            return false;
        LIST_PUSH(planner->arena, &planner->plan->emptied_folders, path);
    }
}

static bool plan_folders(struct planner *planner, struct error *err)
{
    struct change_plan *plan = planner->plan;
    map_put(planner->arena, &planner->staying, planner->folder->root, planner->folder);
    LIST_EACH (write, &plan->writes)
        if ((*write)->entry.kind != JOURNAL_REMOVAL)
            use_folder_of(planner, (*write)->path);
    LIST_EACH (record, &plan->records)
        use_folder_of(planner, (*record)->path);
    strings_sort(&plan->new_folders);
    LIST_EACH (write, &plan->writes)
        if ((*write)->entry.kind == JOURNAL_REMOVAL
            && !empty_folders_above(planner, (*write)->path, err))
            return false;
    return true;
}

bool change_plan_make(struct change_plan *plan, struct journalled_folder *folder,
                      const struct file_changes *changes, struct error *err)
{
    struct planner planner = {.plan = plan, .folder = folder, .arena = &folder->arena};
    *plan = (struct change_plan){0};
    LIST_EACH (change, changes)
        if (!plan_change(&planner, change, err))
            return false;
    if (plan->writes.count)
        qsort(plan->writes.items, plan->writes.count, sizeof(struct write *), compare_writes);
    return plan_folders(&planner, err)
        && journalled_folder_check_writable(folder, folder->journal_path, err);
}
