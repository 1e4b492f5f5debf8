#include "patcher/bundle/demands.h"

#include "patcher/base/text.h"
#include "patcher/bundle/choice.h"
#include "patcher/resolve/declarations.h"

static struct finding about(const struct demand *demand, enum finding_kind kind)
{
    return (struct finding){.kind = kind,
                            .library = demand->name,
                            .relation = demand->is_opened ? RELATION_OPENS : RELATION_NEEDS};
}

static void rename_need(struct bundler *self, const struct demand *demand, const char *name)
{
    if (!demand->is_opened && !text_equal(demand->name, name)
        && model_may_change(self->model, demand->file))
        editor_apply(&self->editor, (struct edit){.kind = EDIT_RENAME_NEED,
                                                  .file = demand->file,
                                                  .text = demand->name,
                                                  .value = name});
}

static void check_requirement(struct bundler *self, const struct demand *demand)
{
    struct declaration line = declaration_for(self->model, demand->file, demand->supply.file);
    if ((line.state == DECLARATION_HOLDS
         && !supply_rests_on_extra(self->model, demand->file, demand->supply.file))
        || strings_match(&self->settings->excluded, demand->plain_name))
        return;
    struct finding finding =
        about(demand, line.misfit ? FINDING_REQUIREMENT_MISFITS : FINDING_REQUIREMENT_LACKING);
    finding.found = demand->supply.file;
    finding.line = line.wanted;
    finding.misfit_line = line.misfit;
    bundler_report(self, demand->file, finding);
}

/* False if the user has vouched for it, with --ignore. */
static bool report_lack(struct bundler *self, const struct demand *demand)
{
    struct finding finding = about(demand, FINDING_CANNOT_BE_BUNDLED);
    if (demand->needs_choice) {
        finding.kind = FINDING_MPI_NEEDS_CHOICE;
    } else if (demand->sought.count) {
        finding.kind = FINDING_NOT_ON_BUILD_MACHINE;
        finding.folder = strings_join(self->model->arena, &demand->sought, ", ");
    }
    bundler_report(self, demand->file, finding);
    finding.target = self->model->world->wheel;
    finding.severity = SEVERITY_ERROR;
    return findings_find(self->findings, &finding) != NULL;
}

bool demand_keeps_python(const struct bundler *self, const struct demand *demand)
{
    return demand->supply.kind == SUPPLY_PYTHON
        && (!demand->is_for_python || !model_may_change(self->model, demand->file));
}

/* A library that both Python and a program load gives its need up to the program. */
static void meet_python(struct bundler *self, const struct demand *demand)
{
    if (demand_keeps_python(self, demand)) {
        rename_need(self, demand, demand->plain_name);
        bundler_report(self, demand->file, about(demand, FINDING_EMBEDS_PYTHON));
        return;
    }
    rename_need(self, demand, NULL);
    LIST_EACH (program, &demand->programs) {
        bundler_report(self, *program, about(demand, FINDING_EMBEDS_PYTHON));
        if (!strings_contain(&view_facts(&self->model->view, *program)->needed, demand->plain_name))
            editor_apply(&self->editor, (struct edit){.kind = EDIT_ADD_NEED,
                                                      .file = *program,
                                                      .value = demand->plain_name});
    }
}

static bool has_namesake(const struct model *model, const struct file *library)
{
    for (struct file_cursor it = view_files(&model->view, BY_NAME, library->name);
         file_cursor_next(&it);)
        if (it.file != library)
            return true;
    return false;
}

/* An inherited path cannot be trusted to lead a file to the right one of two namesakes. */
static void meet_own(struct bundler *self, const struct demand *demand)
{
    struct model *model = self->model;
    const struct file *library = demand->supply.file;
    rename_need(self, demand, demand->plain_name);
    if (text_equal(library->name, demand->plain_name) && model_may_change(model, demand->file)
        && (demand->needs_entry || (!demand->is_guess && has_namesake(model, library)))
        && search_own_path(&model->ldso, demand->file, library->name) != library)
        editor_lead(&self->editor, demand->file, library);
}

/* DT_RPATH is inherited, so the copy finds the plug-ins that lie on its user's path. */
static void meet_with_copy(struct bundler *self, const struct demand *demand)
{
    const struct file *copy = demand->copy->file;
    const struct view *view = &self->model->view;
    rename_need(self, demand, copy->name);
    editor_lead(&self->editor, demand->file, copy);
    if (!self->settings->path_tag && view_search_path(view, demand->file)->entries.count
        && !view_has_firm_tag(view, demand->file))
        editor_apply(&self->editor, (struct edit){.kind = EDIT_SET_TAG,
                                                  .file = demand->file,
                                                  .tag = PATH_TAG_RPATH,
                                                  .is_firm = true});
    if (demand->passed_over && demand->passed_over->kind == FILE_HOST
        && !files_are_one_build(demand->passed_over, copy)) {
        struct finding finding = about(demand, FINDING_COPY_PASSED_OVER);
        finding.path = demand->passed_over->path;
        finding.stands_for = copy->disk_path;
        bundler_report(self, demand->file, finding);
    }
}

static void leave_to_others(struct bundler *self, const struct demand *demand)
{
    rename_need(self, demand, demand->plain_name);
    if (demand->supply.kind == SUPPLY_WHEEL)
        check_requirement(self, demand);
    if (demand->supply.kind == SUPPLY_HOST)
        bundler_report(self, demand->file, about(demand, FINDING_LEFT_TO_HOST));
}

bool demands_meet(struct bundler *self)
{
    bool is_complete = true;
    LIST_EACH (item, &self->demands) {
        const struct demand *demand = *item;
        enum supply_kind kind = demand->supply.kind;
        if (demand->copy)
            meet_with_copy(self, demand);
        else if (kind == SUPPLY_NONE || kind == SUPPLY_INCLUDED)
            is_complete &= !report_lack(self, demand);
        else if (kind == SUPPLY_PYTHON)
            meet_python(self, demand);
        else if (kind == SUPPLY_OWN)
            meet_own(self, demand);
        else
            leave_to_others(self, demand);
    }
    return is_complete;
}
