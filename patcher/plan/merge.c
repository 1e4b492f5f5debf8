#include "patcher/plan/merge.h"

#include "patcher/base/text.h"
#include "patcher/plan/aliases.h"

/* The one that stays is the one that others link to. */
static const struct file *keeper_among(const struct files *same)
{
    LIST_EACH (file, same)
        if (text_equal((*file)->name, (*file)->facts.soname))
            return *file;
    return same->items[0];
}

/* From another folder, $ORIGIN may lead to other libraries. An alias cannot need its own name. */
static bool can_stand_for(struct model *model, const struct file *file, const struct file *keeper)
{
    if (text_equal(file->name, keeper->name) || !file->schemes || !keeper->schemes)
        return false;
    LIST_EACH (name, &view_facts(&model->view, file)->needed) {
        const struct file *ours = search_own_path(&model->ldso, file, *name);
        const struct file *theirs = search_own_path(&model->ldso, keeper, *name);
        if (ours && !(theirs && files_are_known_equal(ours, theirs)))
            return false;
    }
    return true;
}

static void merge(struct editor *editor, const struct files *same)
{
    const struct file *keeper = keeper_among(same);
    struct provider provider = {.kind = PROVIDER_ALIAS};
    LIST_PUSH(editor->model->arena, &provider.files, keeper);
    LIST_EACH (file, same)
        if (can_stand_for(editor->model, *file, keeper))
            alias_renew(editor, *file, &provider);
}

void merge_copies(struct editor *editor)
{
    struct model *model = editor->model;
    struct id_map by_bytes = {0};
    struct {
        LIST_OF(const struct files *);
    } groups = {0};
    for (struct file_cursor it = view_all_files(&model->view); file_cursor_next(&it);) {
        const struct file *file = it.file;
        if (file->facts.kind != OBJECT_LIBRARY || file->is_alias || file->is_module
            || !model_can_try(model, file) || (file->is_bundled && !file->is_given))
            continue;
        struct files *same =
            id_map_ensure(model->arena, &by_bytes, file_bytes_id(file), sizeof *same);
        LIST_PUSH(model->arena, same, file);
        if (same->count == 2)
            LIST_PUSH(model->arena, &groups, same);
    }
    LIST_EACH (group, &groups)
        merge(editor, *group);
}
