#include "patcher/bundle/bundle.h"

#include "elfedit/appended.h"
#include "patcher/base/text.h"
#include "patcher/bundle/copies.h"
#include "patcher/bundle/demands.h"
#include "patcher/bundle/given_files.h"
#include "patcher/bundle/host_files.h"
#include "patcher/bundle/included.h"
#include "patcher/bundle/interpreter_symbols.h"
#include "patcher/bundle/launchers.h"
#include "patcher/bundle/licences.h"
#include "patcher/bundle/python_opens.h"
#include "patcher/bundle/retag.h"
#include "patcher/bundle/sbom.h"
#include "patcher/bundle/survey.h"
#include "patcher/bundle/ways.h"
#include "wheel/refusals.h"

static bool check_installable(struct bundler *self, struct error *err)
{
    struct arena *arena = self->model->arena;
    struct wheel_refusals refusals = {0};
    if (!wheel_find_refusals(&self->model->world->wheel->wheel, &refusals, arena, err))
        return false;
    LIST_EACH (refusal, &refusals) {
        struct finding finding = {.kind = FINDING_UNINSTALLABLE, .reason = refusal->reason};
        LIST_PUSH(arena, &finding.subjects, (struct subject){NULL, refusal->member});
        bundler_report(self, NULL, finding);
    }
    return true;
}

/* strip writes a file anew from its sections, and so drops whatever follows them. */
static void plan_strip(struct bundler *self, const struct file *file)
{
    struct source source = {0};
    struct error ignored;
    uint64_t offset;
    uint64_t size;
    bool has_symbols = file_open(file, &source, &ignored)
                    && (object_find_section(&source, ".symtab", &offset, &size)
                        || object_find_section(&source, ".debug_info", &offset, &size));
    if (has_symbols && appended_exists(&source))
        bundler_report(self, file, (struct finding){.kind = FINDING_NOT_STRIPPED});
    else if (has_symbols)
        editor_apply(&self->editor, (struct edit){.kind = EDIT_STRIP, .file = file});
    source_close(&source);
}

static void look_at_files(struct bundler *self)
{
    struct model *model = self->model;
    for (struct file_cursor it = view_all_files(&model->view); file_cursor_next(&it);) {
        if (model_is_foreign(model, it.file))
            continue;
        if (model_is_spare(model, it.file))
            bundler_report(self, it.file, (struct finding){.kind = FINDING_SPARE_BUILD});
        if (self->settings->bundling.strips && model_may_change(model, it.file)
            && !it.file->is_alias)
            plan_strip(self, it.file);
    }
}

/* Returns false if a library is lacking. */
static bool lead_files(struct bundler *self)
{
    struct files users = included_openers(self);
    size_t opener_count = users.count;
    LIST_EACH (demand, &self->demands)
        if ((*demand)->copy)
            LIST_PUSH(self->model->arena, &users, (*demand)->file);
    launchers_plan(self, &users);
    ways_tidy(self);
    bool is_complete = demands_meet(self);
    for (size_t i = 0; i < opener_count; i++)
        included_lead(self, users.items[i]);
    editor_choose_tags(&self->editor);
    return is_complete;
}

/* musl's symbols have no versions, so only the library itself tells which are its own. That the
 * machine has supplied copies shows that the wheel was built here. */
static void find_musl(struct bundler *self)
{
    const struct disk *disk = self->machine->real_disk;
    struct model *model = self->model;
    const char *path =
        self->policy->libc == POLICY_MUSL && self->copies.count
            ? host_loader_path(&self->copies.items[0]->file->facts.architecture, true, model->arena)
            : NULL;
    const struct file *musl = path ? disk->read_library(disk, path, model->arena) : NULL;
    model->musl = musl && symbol_tables_of(&model->symbols, musl) ? musl : NULL;
}

static void list_left_out(const struct bundler *self, struct bundle *bundle)
{
    struct map listed = {0};
    LIST_EACH (item, &self->demands) {
        const struct demand *demand = *item;
        enum supply_kind kind = demand->supply.kind;
        if (kind == SUPPLY_NONE || kind == SUPPLY_INCLUDED || kind == SUPPLY_OWN
            || demand_keeps_python(self, demand))
            continue;
        const struct file *library = demand->supply.file;
        struct left_out row = {demand->plain_name, kind, NULL};
        if (library)
            row.distribution =
                library->assumed ? library->assumed->distribution : library->owner->metadata.name;
        if (map_add(self->model->arena, &listed, row.name))
            LIST_PUSH(self->model->arena, &bundle->left_out, row);
    }
}

/* A wheel for one machine, whose code is all for others, is not pure. */
static bool has_lost_its_machine(const struct model *model)
{
    LIST_EACH (file, &model->world->files)
        if ((*file)->facts.kind != OBJECT_OTHER
            && !model->world->wheel->distributions.items[0]->is_pure)
            return true;
    return false;
}

static void take_settings(struct bundler *self, const struct settings *settings)
{
    self->settings = ARENA_NEW(self->model->arena, struct settings);
    *self->settings = *settings;
    self->model->settings = self->settings;
}

bool bundle_plan(struct model *model, const struct bundle_request *request, struct bundle *bundle,
                 struct findings *findings, struct error *err)
{
    struct bundler self = {.model = model,
                           .machine = request->machine,
                           .real_loads = request->real_loads,
                           .findings = findings,
                           .editor.model = model};
    *bundle = (struct bundle){0};
    take_settings(&self, request->settings);
    struct tag_goal goal;
    if (!retag_check_system(model, err) || !check_installable(&self, err)
        || !given_files_plan(&self, err)
        || !retag_choose_goal(model, &self.machine->host, &goal, err))
        return false;
    if (!goal.policy) {
        if (!self.settings->bundling.allows_pure || has_lost_its_machine(model))
            bundler_report(&self, NULL, (struct finding){.kind = FINDING_NOTHING_TO_TAG});
        LIST_EACH (pattern, &self.settings->bundling.included)
            bundler_report(
                &self, NULL,
                (struct finding){.kind = FINDING_NOBODY_TO_INCLUDE_FOR, .option = *pattern});
        return true;
    }
    self.policy = bundle->policy = goal.policy;
    view_apply(&model->view, (struct edit){.kind = EDIT_AIM_AT_TAG, .text = goal.policy->tag});

    survey_run(&self);
    struct python_opens opens = python_opens_find(&self);
    if (!copies_plan(&self, request->workers, err))
        return false;
    bool is_complete = lead_files(&self);
    if (!copies_plan_aliases(&self, err))
        return false;
    python_opens_lead(&self, &opens);
    look_at_files(&self);
    find_musl(&self);
    interpreter_symbols_check(&self);
    host_files_report(&self);

    struct additions additions = origins_find(&self);
    licences_plan(&self, &additions);
    sbom_plan(&self, &additions);
    list_left_out(&self, bundle);
    retag_plan(model, &goal, is_complete, findings);
    return true;
}

void bundle_add_requirements(struct model *model, struct findings *findings)
{
    struct strings lines = {0};
    LIST_EACH (item, findings) {
        const struct finding *finding = *item;
        if ((finding->kind != FINDING_REQUIREMENT_LACKING
             && finding->kind != FINDING_UNDECLARED_IN_WHEEL)
            || finding->severity == SEVERITY_NOTE || finding->fixed
            || !world_judges(model->world, finding->subjects.items[0].file))
            continue;
        struct finding cured = *finding;
        cured.fixed = true;
        findings_revise(findings, (size_t)(item - findings->items), cured, model->arena);
        if (strings_add_once(model->arena, &lines, finding->line))
            view_apply(&model->view,
                       (struct edit){.kind = EDIT_ADD_REQUIREMENT, .text = finding->line});
    }
}
