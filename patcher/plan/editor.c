#include "patcher/plan/editor.h"

#include "patcher/base/text.h"
#include "patcher/resolve/dlopen_calls.h"
#include "patcher/resolve/entries.h"

void editor_apply(struct editor *editor, struct edit edit)
{
    view_apply(&editor->model->view, edit);
    if (edit.kind == EDIT_DROP_ENTRY)
        id_map_put(editor->model->arena, &editor->entry_sets, ID(edit.file), NULL);
}

void editor_truncate(struct editor *editor, size_t count)
{
    view_truncate(&editor->model->view, count);
    editor->entry_sets = editor->redirections = (struct id_map){0};
    editor->extended.count = 0;
}

void editor_drop_entries(struct editor *editor, const struct file *file, struct strings entries)
{
    if (entries.count == 0)
        return;
    struct strings *kept = ARENA_NEW(editor->model->arena, struct strings);
    *kept = entries;
    editor_apply(editor, (struct edit){.kind = EDIT_DROP_ENTRY, .file = file, .entries = kept});
}

/* Returns whether the entry was new. */
static bool append_entry(struct editor *editor, const struct file *file, const char *entry)
{
    struct arena *arena = editor->model->arena;
    struct entry_set *present =
        id_map_ensure(arena, &editor->entry_sets, ID(file), sizeof *present);
    if (!present->world)
        *present = entry_set_of(editor->model, file, arena);
    if (!entry_set_add(present, entry))
        return false;
    editor_apply(editor, (struct edit){.kind = EDIT_ADD_ENTRY, .file = file, .text = entry});
    return true;
}

void editor_add_entry(struct editor *editor, const struct file *file, const char *entry)
{
    file = file_behind_link(file);
    if (entry && append_entry(editor, file, entry))
        LIST_PUSH(editor->model->arena, &editor->extended, file);
}

static struct id entry_id(const struct file *file, const char *entry)
{
    return (struct id){text_hash(entry), (uintptr_t)file};
}

void editor_add_asked_entry(struct editor *editor, const struct file *file, const char *entry)
{
    editor_add_entry(editor, file, entry);
    id_map_add(editor->model->arena, &editor->asked_for, entry_id(file, entry));
}

void editor_lead(struct editor *editor, const struct file *file, const struct file *library)
{
    editor_add_entry(editor, file,
                     entry_between(editor->model->world, file->folder, library->folder));
}

static bool reaches(struct model *model, const struct file *file, const char *name,
                    unsigned exempt_roles)
{
    return catalog_roles(model->catalog, name) & exempt_roles
        || search_own_path(&model->ldso, file, name);
}

static bool reaches_all_it_wants(struct model *model, const struct file *file)
{
    const struct object_facts *facts = view_facts(&model->view, file);
    const struct strings *const wanted[] = {&facts->needed, &facts->filters, &facts->auxiliaries};
    for (size_t i = 0; i < ARRAY_COUNT(wanted); i++)
        LIST_EACH (name, wanted[i])
            if (!reaches(model, file, *name, ROLE_C_LIBRARY))
                return false;
    const struct dlopen_calls *calls = dlopen_calls_of(model, file);
    LIST_EACH (call, calls)
        if (!reaches(model, file, call->names.items[0], ROLE_C_LIBRARY | ROLE_DRIVER))
            return false;
    return true;
}

static struct files *links_to(struct editor *editor, const struct file *file)
{
    return id_map_ensure(editor->model->arena, &editor->links, ID(file), sizeof(struct files));
}

/* DT_RUNPATH is the better default, but it hides every inherited DT_RPATH, and one of those may be
 * what supplies a library that the file's own entries do not reach. A link has its own $ORIGIN. */
static enum path_tag tag_for_untagged(struct editor *editor, const struct file *file)
{
    struct model *model = editor->model;
    for (size_t i = 0; !editor->knows_links && i < model->world->files.count; i++) {
        const struct file *link = model->world->files.items[i];
        struct files *links = link->link_to ? links_to(editor, link->link_to) : NULL;
        if (links)
            LIST_PUSH(model->arena, links, link);
    }
    editor->knows_links = true;

    const struct files *links = links_to(editor, file);
    LIST_EACH (link, links)
        if (!reaches_all_it_wants(model, *link))
            return PATH_TAG_RPATH;
    return reaches_all_it_wants(model, file) ? PATH_TAG_RUNPATH : PATH_TAG_RPATH;
}

static void choose_tag(struct editor *editor, const struct file *file)
{
    const struct view *view = &editor->model->view;
    enum path_tag now = view_search_path(view, file)->tag;
    enum path_tag own = file->search_path.tag;
    /* A file that had a tag has lost it only if --drop-path emptied its path. */
    if (view_has_firm_tag(view, file) || (own && now))
        return;
    enum path_tag tag = editor->model->settings->path_tag;
    /* A copy has to inherit the paths of its users, which lead to their plug-ins. */
    if (!tag && file->is_bundled)
        tag = PATH_TAG_RPATH;
    if (!tag)
        tag = own ? own : tag_for_untagged(editor, file);
    if (tag != now)
        editor_apply(editor, (struct edit){.kind = EDIT_SET_TAG, .file = file, .tag = tag});
}

void editor_choose_tags(struct editor *editor)
{
    struct id_map chosen = {0};
    LIST_EACH (file, &editor->extended)
        if (id_map_add(editor->model->arena, &chosen, ID(*file)))
            choose_tag(editor, *file);
    editor->extended.count = 0;
}

void editor_add_twins(struct editor *editor)
{
    struct model *model = editor->model;
    for (struct file_cursor it = view_all_files(&model->view); file_cursor_next(&it);) {
        const struct file *file = it.file;
        if (file->kind != FILE_ADDED
            && (!model_may_change(model, file) || model_is_foreign(model, file)))
            continue;
        struct strings entries = view_search_path(&model->view, file)->entries;
        LIST_EACH (entry, &entries) {
            /* A wheel that moves may leave behind a neighbour of which nothing is known. */
            bool assume_either =
                id_map_get(&editor->asked_for, entry_id(file, *entry))
                || (model->view.index.made_platlib && entry_leaves_wheel(model, file, *entry));
            struct strings twins = entry_twins(model, file, *entry, assume_either);
            LIST_EACH (twin, &twins)
                append_entry(editor, file, *twin);
        }
    }
}

void editor_forget_reorderings(struct editor *editor)
{
    struct model *model = editor->model;
    LIST_EACH (file, &model->world->files) {
        struct search_path now = *view_search_path(&model->view, *file);
        const struct strings *before = &(*file)->search_path.entries;
        if (!view_edits_search_path(&model->view, *file) || now.entries.count != before->count
            || strings_without(model->arena, before, &now.entries).count)
            continue;
        editor_drop_entries(editor, *file, now.entries);
        LIST_EACH (entry, before)
            editor_apply(editor,
                         (struct edit){.kind = EDIT_ADD_ENTRY, .file = *file, .text = *entry});
        editor_apply(editor, (struct edit){.kind = EDIT_SET_TAG, .file = *file, .tag = now.tag});
    }
}
