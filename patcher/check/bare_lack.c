#include "patcher/check/bare_lack.h"

#include "patcher/base/text.h"
#include "patcher/resolve/entries.h"

const struct file *bare_name_holder(struct model *model, const struct target *target,
                                    const char *name)
{
    for (struct file_cursor it = view_files(&model->view, BY_NAME, name); file_cursor_next(&it);)
        if (it.file->facts.kind == OBJECT_LIBRARY && it.file->disk_path
            && targets_can_meet(target, it.file->target) && !text_ends(it.file->folder, "/stubs"))
            return it.file;
    return NULL;
}

/* A need that does not load would take the carrier down with it. */
static bool can_be_carried(struct check *check, const struct file *carrier,
                           const struct file *holder)
{
    struct model *model = check->model;
    if (!carrier || !model_may_change(model, carrier)
        || !entry_between(model->world, carrier->folder, holder->folder))
        return false;
    struct load_result result;
    launcher_try(&check->roots.launcher, holder, &result);
    LIST_EACH (dependency, &result.after_repair.dependencies)
        if (dependency_failed(dependency) && !dependency_is_deferred(dependency))
            return false;
    return !result.unbound.count && !result.refusal.kind;
}

void bare_name_report(struct check *check, const struct bare_lack *lack, const struct file *holder)
{
    struct model *model = check->model;
    if (lack->carrier
        && strings_contain(&view_facts(&model->view, lack->carrier)->needed, lack->name))
        return;
    struct finding finding = {.kind = FINDING_MISSING_FOR_PYTHON,
                              .library = lack->name,
                              .relation = RELATION_OPENS,
                              .import = lack->route.import,
                              .cause = lack->cause};
    if (holder) {
        finding.kind = lack->route.reach == REACH_REQUIRED ? FINDING_OFF_PATH_FOR_PYTHON
                                                           : FINDING_MAY_BE_OFF_PATH_FOR_PYTHON;
        finding.cause = lack->route.reach == REACH_REQUIRED ? lack->cause : CAUSE_NONE;
        finding.fix = (struct fix){.kind = FIX_NAME_FOLDER, .library = holder};
        LIST_PUSH(model->arena, &finding.others, holder);
        finding.repairable = can_be_carried(check, lack->carrier, holder);
        if (finding.repairable)
            finding.fix = (struct fix){.kind = FIX_REPAIR, .file = lack->carrier};
    } else if (catalog_roles(model->catalog, lack->name) & ROLE_DRIVER) {
        finding.kind = FINDING_NO_DRIVER;
        finding.stack = catalog_stack_of(model->catalog, lack->name);
    } else {
        finding.fix = install_system_package_for(model, lack->script, lack->name);
    }
    if (rule_report(
            &(struct rule_context){
                .check = check, .model = model, .file = lack->script, .route = lack->route},
            finding))
        LIST_PUSH(&check->arena, &check->repairs,
                  (struct repair){.kind = REPAIR_ADD_NEED,
                                  .file = lack->carrier,
                                  .name = lack->name,
                                  .provider = {.kind = PROVIDER_FILE, .files = finding.others},
                                  .from_entry_point = true});
}
