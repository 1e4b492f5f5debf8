#include "patcher/check/check.h"

#include "patcher/check/dependencies.h"
#include "patcher/check/rules/bare_name.h"
#include "patcher/check/rules/failed_import.h"
#include "patcher/check/rules/gpu_fit.h"
#include "patcher/check/rules/import_conflict.h"
#include "patcher/check/rules/listed_file.h"
#include "patcher/check/rules/needed_entries.h"
#include "patcher/check/rules/old_interface.h"
#include "patcher/check/rules/single_file.h"
#include "patcher/check/rules/traced_failure.h"
#include "patcher/check/rules/unusable_module.h"
#include "patcher/check/rules/whole_target.h"
#include "patcher/check/rules/whole_wheel.h"

enum { IN_WHEEL = 1, INSTALLED = 2, ALWAYS = IN_WHEEL | INSTALLED };

static const struct {
    void (*run)(struct check *check);
    unsigned worlds;
} PASSES[] = {
    {inspect_roots, ALWAYS},
    {inspect_files, ALWAYS},
    {inspect_import_order, ALWAYS},
    {inspect_modules, ALWAYS},
    {inspect_wheel, IN_WHEEL},
    {inspect_bare_names, INSTALLED},
    {inspect_observed_names, INSTALLED},
    {inspect_displaced_qt, INSTALLED},
    {inspect_interfaces, INSTALLED},
    {inspect_installed_targets, INSTALLED},
    {inspect_gpu_fit, ALWAYS},
    {inspect_inputs, ALWAYS},
    /* The rest look at what the others have found. */
    {inspect_listed_files, INSTALLED},
    {inspect_unread_scripts, INSTALLED},
    {inspect_entries_to_drop, ALWAYS},
    {inspect_trace, INSTALLED},
    {inspect_failed_imports, INSTALLED},
};

void check_run(struct check *check, struct model *model)
{
    *check = (struct check){.model = model};
    check->cache = ARENA_NEW(&check->arena, struct check_cache);
    roots_run(&check->roots, model, &check->arena);
    for (size_t i = 0; i < ARRAY_COUNT(PASSES) && !check->roots.too_deep; i++)
        if (PASSES[i].worlds & (model->world->wheel ? IN_WHEEL : INSTALLED))
            PASSES[i].run(check);
    findings_drop_repeats(&check->findings, &check->arena);
}

bool check_is_complete(const struct check *check, struct error *err)
{
    const struct root *root = check->roots.too_deep;
    return !root
        || error_set(err, "%s: its dependencies are nested deeper than the limit of %d",
                     root->file->listed_name, DEPENDENCY_DEPTH_LIMIT);
}

void check_release(struct check *check)
{
    arena_release(&check->arena);
    *check = (struct check){0};
}
