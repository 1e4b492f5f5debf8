#include "patcher/plan/repairs.h"

#include "patcher/plan/aliases.h"

void editor_apply_repair(struct editor *editor, const struct repair *repair)
{
    if (repair->kind == REPAIR_ADD_NEED
        && !strings_contain(&view_facts(&editor->model->view, repair->file)->needed, repair->name))
        editor_apply(editor, (struct edit){.kind = EDIT_ADD_NEED,
                                           .file = file_behind_link(repair->file),
                                           .value = repair->name});
    if (repair->kind == REPAIR_RENEW_ALIAS)
        alias_renew(editor, repair->file, &repair->provider);
    else if (repair->provider.kind == PROVIDER_ALIAS)
        editor_lead(editor, repair->file,
                    alias_add_for(editor, repair->file, repair->name, &repair->provider));
    else
        LIST_EACH (library, &repair->provider.files)
            editor_lead(editor, repair->file, *library);

    const struct file *file = file_behind_link(repair->file);
    if (repair->needs_rpath && editor->model->settings->path_tag != PATH_TAG_RUNPATH
        && !view_has_firm_tag(&editor->model->view, file))
        editor_apply(editor, (struct edit){.kind = EDIT_SET_TAG,
                                           .file = file,
                                           .tag = PATH_TAG_RPATH,
                                           .is_firm = true});
}
