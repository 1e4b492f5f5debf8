#include "patcher/plan/repairs.h"

#include "patcher/plan/aliases.h"

void editor_apply_remedy(struct editor *editor, const struct remedy *remedy)
{
    if (remedy->kind == REMEDY_RENEW_ALIAS)
        alias_renew(editor, remedy->file, &remedy->provider);
    else if (remedy->provider.kind == PROVIDER_ALIAS)
        editor_lead(editor, remedy->file,
                    alias_add_for(editor, remedy->file, remedy->name, &remedy->provider));
    else
        LIST_EACH (library, &remedy->provider.files)
            editor_lead(editor, remedy->file, *library);

    const struct file *file = file_behind_link(remedy->file);
    if (remedy->needs_rpath && editor->model->rules->path_tag != PATH_TAG_RUNPATH
        && !view_has_firm_tag(&editor->model->view, file))
        editor_apply(editor, (struct edit){.kind = EDIT_SET_TAG,
                                           .file = file,
                                           .tag = PATH_TAG_RPATH,
                                           .is_firm = true});
}
