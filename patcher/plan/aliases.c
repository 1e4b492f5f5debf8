#include "patcher/plan/aliases.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/resolve/entries.h"
#include "patcher/resolve/stack_major.h"

/* A folder that a distribution's alias can go in. */
struct place {
    const struct file *sponsor; /* a file of that distribution */
    const char *folder;         /* in the world */
    const char *name;           /* the same, as the target calls it */
    unsigned schemes;
};

static struct place place_beside(const struct model *model, const struct file *file)
{
    return (struct place){file, file->folder, path_folder(model->arena, file->listed_name),
                          view_schemes(&model->view, file)};
}

static const char *stands_for(const struct provider *provider)
{
    return provider->files.count ? provider->files.items[0]->name : provider->host_name;
}

static struct strings versions_asked_of(struct editor *editor, const char *name)
{
    struct model *model = editor->model;
    /* The empty key marks the table as filled. */
    if (map_add(model->arena, &editor->version_needs, ""))
        LIST_EACH (file, &model->world->files)
            LIST_EACH (need, &(*file)->facts.version_needs)
                if (*need->file)
                    strings_add_once(model->arena,
                                     map_ensure(model->arena, &editor->version_needs, need->file,
                                                sizeof(struct strings)),
                                     need->version);
    const struct strings *versions = map_get(&editor->version_needs, name);
    return versions ? *versions : (struct strings){0};
}

/* Old glibc refuses a library that lacks a version which is asked of it. Where the real one cannot
 * be read, its users say which versions it must have. */
static struct strings versions_for(struct editor *editor, const char *name,
                                   const struct provider *provider)
{
    const struct file *real = provider->files.count ? provider->files.items[0] : NULL;
    return real && !real->assumed ? real->facts.version_definitions
                                  : versions_asked_of(editor, name);
}

static bool is_same_alias(const struct file *file, const struct place *place,
                          const struct provider *provider)
{
    return file->is_alias && file->owner == place->sponsor->owner
        && text_equal(file->facts.needed.items[0], stands_for(provider));
}

static const struct file *add_at(struct editor *editor, const struct place *place, const char *name,
                                 const struct provider *provider)
{
    const struct world *world = editor->model->world;
    struct arena *arena = editor->model->arena;
    const char *path = path_join(arena, place->folder, name);
    const struct file *existing = view_first(&editor->model->view, BY_PATH, path);
    if (existing)
        return is_same_alias(existing, place, provider) ? existing : NULL;

    struct file *alias = file_invent(FILE_ADDED, path, &place->sponsor->facts.architecture, arena);
    alias->listed_name = path_fold(arena, path_join(arena, place->name, name));
    if (!view_removed_at(&editor->model->view, path) && world->operations->is_taken(world, alias))
        return NULL;
    alias->target = place->sponsor->target;
    alias->owner = place->sponsor->owner;
    alias->schemes = place->schemes;
    alias->is_alias = true;
    alias->facts.soname = name;
    alias->facts.version_definitions = versions_for(editor, name, provider);
    LIST_PUSH(arena, &alias->facts.needed, stands_for(provider));
    LIST_EACH (library, &provider->files) {
        const char *entry = entry_between(world, place->folder, (*library)->folder);
        if (entry) {
            LIST_PUSH(arena, &alias->search_path.entries, entry);
            alias->search_path.tag = PATH_TAG_RPATH;
        }
    }
    editor_apply(editor, (struct edit){.kind = EDIT_ADD_FILE, .file = alias});
    return alias;
}

const struct file *alias_add_beside(struct editor *editor, const char *name,
                                    const struct provider *provider)
{
    struct place place = place_beside(editor->model, provider->files.items[0]);
    return add_at(editor, &place, name, provider);
}

/* uv refuses a wheel that has a folder among its scripts. */
static struct place parent_of_private_folder(const struct model *model, const struct file *file)
{
    if (!model->world->site || file->schemes)
        return place_beside(model, file);
    const char *member = file->listed_name;
    return (struct place){
        file, model->world->site,
        arena_printf(model->arena, "%.*s/platlib", (int)strcspn(member, "/"), member), IN_PLATLIB};
}

static bool folder_mixes_majors(struct editor *editor, const struct file *file,
                                const struct stack *stack)
{
    struct model *model = editor->model;
    struct {
        bool is_known, mixes;
    } *answer = id_map_ensure(
        model->arena, &editor->mixed_folders,
        (struct id){text_hash(file->folder) + text_hash(stack->id), (uintptr_t)file->owner},
        sizeof *answer);
    for (struct file_cursor it = view_files(&model->view, BY_FOLDER, file->folder);
         !answer->is_known && file_cursor_next(&it);)
        answer->mixes |=
            it.file->kind == FILE_TARGET && it.file->owner == file->owner
            && stack_major_of(model, it.file, stack) != stack_major_of(model, file, stack);
    answer->is_known = true;
    return answer->mixes;
}

/* Files of several distributions, or of several majors, can share a folder. They must not share
 * aliases. */
static const char *private_folder_name(struct editor *editor, const struct file *file)
{
    struct model *model = editor->model;
    const char *owner = file->owner->metadata.name;
    bool is_plain =
        !file->owner->improvised && !owner[strspn(owner, "abcdefghijklmnopqrstuvwxyz0123456789-")];
    const char *name =
        is_plain ? arena_printf(model->arena, ALIAS_FOLDER "-%s", owner) : ALIAS_FOLDER;
    LIST_EACH (item, &model->catalog->stacks) {
        const struct stack *stack = *item;
        unsigned major = stack_major_of(model, file, stack);
        if (major && folder_mixes_majors(editor, file, stack))
            name = arena_printf(model->arena, "%s.%s%u", name,
                                stack->marks.count ? stack->marks.items[0] : stack->id, major);
    }
    return name;
}

const struct file *alias_add_for(struct editor *editor, const struct file *file, const char *name,
                                 const struct provider *provider)
{
    struct arena *arena = editor->model->arena;
    /* An unversioned alias would be picked up by `-l`, and it has no symbols to link against. */
    const struct file *real = provider->files.count ? provider->files.items[0] : NULL;
    const struct file *alias = NULL;
    if (real && real->owner == file->owner && library_name_version(name)
        && model_may_change(editor->model, real))
        alias = alias_add_beside(editor, name, provider);

    struct place parent = parent_of_private_folder(editor->model, file);
    for (unsigned attempt = 1; !alias; attempt++) {
        const char *subfolder = private_folder_name(editor, file);
        if (attempt > 1)
            subfolder = arena_printf(arena, "%s.%u", subfolder, attempt);
        struct place place = {file, path_join(arena, parent.folder, subfolder),
                              path_join(arena, parent.name, subfolder), parent.schemes};
        alias = add_at(editor, &place, name, provider);
    }
    return alias;
}

/* Not every user is known: --alias and --trace lead files to an alias without leaving a reason. */
static void redirect_users(struct editor *editor, const struct file *alias,
                           const struct provider *provider)
{
    struct model *model = editor->model;
    bool is_emptied = !view_first(&model->view, BY_FOLDER, alias->folder);
    /* Many aliases can share a folder, and so their users. */
    bool is_new_way = false;
    LIST_EACH (library, &provider->files)
        is_new_way |=
            id_map_add(model->arena, &editor->redirections,
                       (struct id){text_hash(alias->folder) + 31 * text_hash((*library)->folder),
                                   (uintptr_t)alias->owner});
    if (!is_new_way && !is_emptied)
        return;
    for (struct file_cursor it = view_files_owned(&model->view, alias->owner, NULL);
         file_cursor_next(&it);) {
        const char *entry = entry_between(model->world, it.file->folder, alias->folder);
        const struct file *user = file_behind_link(it.file);
        if (!entry || !model_may_change(model, user)
            || !strings_contain(&view_search_path(&model->view, user)->entries, entry))
            continue;
        LIST_EACH (library, &provider->files)
            editor_lead(editor, it.file, *library);
        if (is_emptied)
            editor_apply(editor,
                         (struct edit){.kind = EDIT_DROP_ENTRY, .file = user, .text = entry});
    }
}

void alias_renew(struct editor *editor, const struct file *alias, const struct provider *provider)
{
    if (view_removes(&editor->model->view, alias))
        return;
    struct place place = place_beside(editor->model, alias);
    editor_apply(editor, (struct edit){.kind = EDIT_REMOVE_FILE, .file = alias});
    if (provider->kind == PROVIDER_ALIAS)
        add_at(editor, &place, alias->name, provider);
    else if (text_starts(path_name(alias->folder), ALIAS_FOLDER))
        redirect_users(editor, alias, provider);
}
