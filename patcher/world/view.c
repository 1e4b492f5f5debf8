#include "patcher/world/view.h"

#include <limits.h>
#include <stdio.h>

#include "patcher/base/path.h"
#include "patcher/base/text.h"

/* What the edits to one file come to. */
struct change {
    struct search_path search_path;
    struct needed_changes needed_changes;
    const struct object_facts *facts; /* NULL while there are none of those */
    bool has_firm_tag, clears_stack, strips, removes;
};

static const struct change *change_of(const struct view *view, const struct file *file)
{
    return id_map_get(&view->index.changes, ID(file));
}

static struct change *start_change(struct view *view, const struct file *file)
{
    struct change *change = id_map_get(&view->index.changes, ID(file));
    if (!change) {
        change = id_map_ensure(view->arena, &view->index.changes, ID(file), sizeof *change);
        *change = (struct change){.search_path = file->search_path};
        /* Without spare room, the first push makes a copy, and the file's own lists stay as they
         * are. */
        change->search_path.entries.capacity = change->search_path.entries.count;
    }
    return change;
}

static void drop_entries(struct search_path *path, const struct edit *edit, struct arena *arena)
{
    const char *entry = edit->text;
    path->entries = strings_without(arena, &path->entries,
                                    entry ? &(struct strings){&entry, 1, 1} : edit->entries);
    if (path->entries.count == 0)
        path->tag = PATH_TAG_NONE;
}

static struct strings renamed(const struct strings *names, const struct edit *edit,
                              struct arena *arena)
{
    struct strings result = {0};
    LIST_EACH (name, names)
        if (edit->value || !text_equal(*name, edit->text))
            LIST_PUSH(arena, &result, text_equal(*name, edit->text) ? edit->value : *name);
    return result;
}

static void change_need(struct change *change, const struct edit *edit, struct arena *arena)
{
    const struct object_facts *old = change->facts ? change->facts : &edit->file->facts;
    struct object_facts *facts = ARENA_NEW(arena, struct object_facts);
    *facts = *old;
    facts->needed = renamed(&old->needed, edit, arena);
    if (edit->kind == EDIT_ADD_NEED)
        LIST_PUSH(arena, &facts->needed, edit->value);
    facts->filters = renamed(&old->filters, edit, arena);
    facts->auxiliaries = renamed(&old->auxiliaries, edit, arena);
    memset(&facts->version_needs, 0, sizeof facts->version_needs);
    LIST_EACH (item, &old->version_needs) {
        struct version_need need = *item;
        need.file = text_equal(need.file, edit->text) ? edit->value : need.file;
        if (need.file)
            LIST_PUSH(arena, &facts->version_needs, need);
    }
    change->facts = facts;
    LIST_PUSH(arena, &change->needed_changes, (struct needed_change){edit->text, edit->value});
}

static void index_wheel_edit(struct view *view, const struct edit *edit)
{
    view->generation++;
    view->index.made_platlib |= edit->kind == EDIT_MAKE_PLATLIB;
    if (edit->kind == EDIT_AIM_AT_TAG)
        view->index.aimed_tag = edit->text;
    if (edit->kind == EDIT_RETAG)
        view->index.new_tags = strings_split(view->arena, edit->text, '.');
}

static void index_edit(struct view *view, const struct edit *edit)
{
    struct arena *arena = view->arena;
    if (!edit->file) {
        index_wheel_edit(view, edit);
        return;
    }
    struct change *change = start_change(view, edit->file);
    switch (edit->kind) {
    case EDIT_ADD_ENTRY:
        LIST_PUSH(arena, &change->search_path.entries, edit->text);
        break;
    case EDIT_DROP_ENTRY:
        drop_entries(&change->search_path, edit, arena);
        break;
    case EDIT_SET_TAG:
        change->search_path.tag = edit->tag;
        change->has_firm_tag |= edit->is_firm;
        break;
    case EDIT_CLEAR_STACK:
        change->clears_stack = true;
        break;
    case EDIT_ADD_FILE:
        view->generation++;
        file_index_add(&view->index.added_index, edit->file, arena);
        world_note_unborn_folders(view->world, edit->file, &view->index.added_index, arena);
        LIST_PUSH(arena, &view->index.added, edit->file);
        break;
    case EDIT_RENAME_NEED:
    case EDIT_ADD_NEED:
        change_need(change, edit, arena);
        break;
    case EDIT_STRIP:
        change->strips = true;
        break;
    default:
        view->generation++;
        change->removes = true;
        view->index.removed_count++;
    }
}

void view_apply(struct view *view, struct edit edit)
{
    LIST_PUSH(view->arena, &view->plan, edit);
    index_edit(view, &edit);
}

void view_truncate(struct view *view, size_t count)
{
    view->plan.count = count;
    view->generation++;
    view->index = (struct view_index){0};
    LIST_EACH (edit, &view->plan)
        index_edit(view, edit);
}

static const char *unborn_folder(const struct view *view, const char *folder)
{
    const char *found = map_get(&view->world->index->unborn_folders, folder);
    return found ? found : map_get(&view->index.added_index.unborn_folders, folder);
}

const char *view_resolve_folder(const struct view *view, const char *folder)
{
    const struct world *world = view->world;
    const char *real = world->operations->resolve_folder(world, folder);
    if (real
        || world->index->unborn_folders.count + view->index.added_index.unborn_folders.count == 0)
        return real;

    /* The kernel cannot walk into, or out of, a folder that is not there yet. */
    struct arena scratch = {0};
    const char *folded = path_fold(&scratch, folder);
    real = unborn_folder(view, folded);
    const char *up = strstr(folder, "/..");
    if (!real && up
        && unborn_folder(view, arena_substring(&scratch, folder, (size_t)(up - folder))))
        real = world->operations->resolve_folder(world, folded);
    arena_release(&scratch);
    return real;
}

static struct file_cursor cursor_over(const struct view *view, const struct files *read,
                                      const struct files *added)
{
    return (struct file_cursor){.view = view, .lists = {*read, *added}};
}

struct file_cursor view_files(const struct view *view, enum file_key key, const char *text)
{
    return cursor_over(view, file_index_find(view->world->index, key, text),
                       file_index_find(&view->index.added_index, key, text));
}

struct file_cursor view_files_owned(const struct view *view, const struct distribution *owner,
                                    const char *name)
{
    return cursor_over(view, file_index_owned(view->world->index, owner, name),
                       file_index_owned(&view->index.added_index, owner, name));
}

struct file_cursor view_all_files(const struct view *view)
{
    return cursor_over(view, &view->world->files, &view->index.added);
}

bool file_cursor_next(struct file_cursor *cursor)
{
    const struct world *world = cursor->view->world;
    for (; cursor->list < ARRAY_COUNT(cursor->lists); cursor->list++, cursor->at = 0) {
        const struct files *files = &cursor->lists[cursor->list];
        while (cursor->at < files->count) {
            cursor->file = files->items[cursor->at++];
            if (!view_removes(cursor->view, cursor->file)
                && (files == &cursor->lists[1] || world->operations->holds(world, cursor->file)))
                return true;
        }
    }
    return false;
}

const struct file *view_first_file(const struct view *view)
{
    struct file_cursor cursor = view_all_files(view);
    return file_cursor_next(&cursor) ? cursor.file : NULL;
}

const struct file *view_first(const struct view *view, enum file_key key, const char *text)
{
    struct file_cursor cursor = view_files(view, key, text);
    return file_cursor_next(&cursor) ? cursor.file : NULL;
}

const struct file *view_find(const struct view *view, const char *folder, const char *name)
{
    if (!view->world->operations->may_hold(view->world, folder, name)
        && !file_index_find(&view->index.added_index, BY_NAME, name)->count)
        return NULL;

    char path[PATH_MAX];
    size_t length = folder[0] && folder[1] ? strlen(folder) : 0;
    size_t name_size = strlen(name) + 1;
    if (length + name_size >= sizeof path)
        return NULL;
    *(char *)mempcpy(path, folder, length) = '/';
    memcpy(path + length + 1, name, name_size);

    struct file_cursor cursor = view_files(view, BY_PATH, path);
    if (file_cursor_next(&cursor))
        return cursor.file;
    return cursor.lists[0].count ? NULL
                                 : view->world->operations->find_outside_index(view->world, path);
}

const struct file *view_find_path(const struct view *view, const char *path)
{
    char folder[PATH_MAX] = ".";
    const char *name = path_name(path);
    if (name > path)
        snprintf(folder, sizeof folder, "%.*s", MAX_OF((int)(name - path) - 1, 1), path);
    const char *real = view_resolve_folder(view, folder);
    const struct file *file = real ? view_find(view, real, name) : NULL;
    return file && file->kind != FILE_LOOP ? file : NULL;
}

const struct search_path *view_search_path(const struct view *view, const struct file *file)
{
    const struct change *change = change_of(view, file_behind_link(file));
    return change ? &change->search_path : &file->search_path;
}

const struct object_facts *view_facts(const struct view *view, const struct file *file)
{
    const struct change *change = change_of(view, file);
    return change && change->facts ? change->facts : &file->facts;
}

struct needed_changes view_needed_changes(const struct view *view, const struct file *file)
{
    const struct change *change = change_of(view, file);
    return change ? change->needed_changes : (struct needed_changes){0};
}

const char *view_needed_name(const struct view *view, const struct file *file, const char *name)
{
    struct needed_changes changes = view_needed_changes(view, file);
    LIST_EACH (change, &changes)
        if (name && text_equal(change->old_name, name))
            return change->new_name;
    return name;
}

struct platform view_platform(const struct view *view)
{
    const char *tag = view->index.aimed_tag;
    return tag ? platform_of_tags(&(struct strings){&tag, 1, 1}) : view->world->platform;
}

const struct strings *view_platform_tags(const struct view *view)
{
    return view->index.new_tags.count ? &view->index.new_tags
                                      : &view->world->wheel->wheel.name.platforms;
}

unsigned view_schemes(const struct view *view, const struct file *file)
{
    const struct target *target = file->target;
    if (!file->owner || !file->schemes || target->type != TARGET_WHEEL
        || target->wheel.purelib == PURELIB_FALSE
        || wheel_member_named(file->listed_name).scheme != SCHEME_ROOT)
        return file->schemes;
    if (target == view->world->wheel)
        return view->index.made_platlib ? IN_PLATLIB : file->schemes;
    return target->context_only ? file->schemes : IN_EITHER;
}

bool view_has_firm_tag(const struct view *view, const struct file *file)
{
    const struct change *change = change_of(view, file);
    return change && change->has_firm_tag;
}

bool view_clears_stack(const struct view *view, const struct file *file)
{
    const struct change *change = change_of(view, file);
    return change && change->clears_stack;
}

bool view_strips(const struct view *view, const struct file *file)
{
    const struct change *change = change_of(view, file);
    return change && change->strips;
}

bool view_removes(const struct view *view, const struct file *file)
{
    const struct change *change = view->index.removed_count ? change_of(view, file) : NULL;
    return change && change->removes;
}

const struct file *view_removed_at(const struct view *view, const char *path)
{
    const struct files *files = file_index_find(view->world->index, BY_PATH, path);
    LIST_EACH (file, files)
        if (view_removes(view, *file))
            return *file;
    return NULL;
}

bool view_edits_search_path(const struct view *view, const struct file *file)
{
    const struct change *change = change_of(view, file);
    if (!change)
        return false;
    const struct strings *now = &change->search_path.entries;
    const struct strings *before = &file->search_path.entries;
    if (change->search_path.tag != file->search_path.tag || now->count != before->count)
        return true;
    for (size_t i = 0; i < now->count; i++)
        if (!text_equal(now->items[i], before->items[i]))
            return true;
    return false;
}

bool view_edits(const struct view *view, const struct file *file)
{
    return view_clears_stack(view, file) || view_edits_search_path(view, file)
        || view_needed_changes(view, file).count || view_strips(view, file);
}

bool view_wants_executable_stack(const struct view *view, const struct file *file)
{
    const struct object_facts *facts = &file->facts;
    const struct known_architecture *known = architecture_find(&facts->architecture);
    return facts->kind == OBJECT_LIBRARY && !view_clears_stack(view, file)
        && (facts->stack == STACK_EXECUTABLE
            || (facts->stack == STACK_UNSTATED && known && known->stack_defaults_to_executable));
}
