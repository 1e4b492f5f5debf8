#include "patcher/check/repairable.h"

#include "patcher/check/rules/failed_load.h"
#include "patcher/resolve/entries.h"

/* FIX_REPAIR if nothing stands in its way. */
static enum fix_kind obstacle_to_leading(const struct rule_context *at,
                                         const struct provider *provider)
{
    const struct file *requester = at->file;
    LIST_EACH (file, &provider->files) {
        if (!entry_between(at->model->world, requester->folder, (*file)->folder)) {
            rule_report(at, (struct finding){.kind = FINDING_UNUSABLE_FOLDER_NAME,
                                             .others = provider->files});
            return FIX_RENAME_FOLDER;
        }
    }
    if (at->dependency->call && at->root->load.process->musl)
        return FIX_SET_LIBRARY_PATH;
    if (at->model->world->wheel && !requester->schemes && requester->facts.kind != OBJECT_PROGRAM)
        return FIX_NONE_IF_UNUSED;
    return FIX_REPAIR;
}

/* A provider that lacks a version is reported here, and one that lacks symbols with those. */
static bool is_unfit(const struct rule_context *at, const struct file *provider)
{
    const char *version = at->dependency->call || at->root->load.process->musl
                            ? NULL
                            : version_missing(at->file, at->dependency->name, provider);
    if (version)
        rule_report(at, (struct finding){
                            .kind = FINDING_OLD_LIBRARY,
                            .cause = CAUSE_BROKEN,
                            .found = provider,
                            .version = version,
                            .fix = install_required_release(at->model, at->file, provider->owner)});
    return version || inspect_provider_lacks_symbols(at, provider);
}

void rule_report_curable(const struct rule_context *at, struct finding finding,
                         struct repair repair)
{
    if (!at->dependency->loaded && repair.kind == REPAIR_LEAD && repair.provider.files.count
        && is_unfit(at, repair.provider.files.items[0]))
        return;
    finding.is_preloaded = at->preload == PRELOAD_POSSIBLE;
    repair.file = repair.file ? repair.file : at->file;
    repair.name = at->dependency->name;
    repair.from_entry_point = at->root->kind != ROOT_ALONE;
    finding.fix =
        (struct fix){.kind = obstacle_to_leading(at, &repair.provider), .file = repair.file};
    finding.repairable = finding.fix.kind == FIX_REPAIR && model_may_change(at->model, repair.file);
    if (rule_report(at, finding))
        LIST_PUSH(&at->check->arena, &at->check->repairs, repair);
}
