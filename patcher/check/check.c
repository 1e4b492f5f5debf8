#include "patcher/check/check.h"

#include "patcher/base/text.h"
#include "patcher/check/inspection.h"
#include "patcher/check/supply.h"

/* Hundreds of modules load the same libraries in the same way, and one look at each will do. */
static bool is_new(struct check *check, struct id_map *seen, const struct trial *trial,
                   const struct dependency *dependency)
{
    struct id_map *ways = id_map_ensure(
        &check->arena, seen, ID_PAIR(dependency->requester->file, dependency->name), sizeof *ways);
    uint64_t manner = (uint64_t)trial->kind << 6 | (uint64_t)dependency->answer.via << 2
                    | (uint64_t)dependency->requester->deferred << 1
                    | dependency->requester->optional;
    /* No address uses its top bits. */
    return id_map_add(&check->arena, ways,
                      (struct id){(uintptr_t)dependency->answer.found,
                                  (uintptr_t)trial->root->owner ^ manner << 54});
}

static void inspect_dependency(const struct inspection *at, struct id_map *seen)
{
    if (supply_is_vouched_for(at->model, at->file, at->dependency->name)) {
        inspect_excluded(at);
        return;
    }
    bool is_drivers = catalog_roles(at->model->catalog, at->dependency->name) & ROLE_DRIVER;
    if (at->excuse == EXCUSE_LOADED_FIRST && !is_drivers
        && !supply_needs_path(at->model, at->file, at->dependency->name))
        inspection_report(at, (struct finding){.kind = FINDING_LOADED_FIRST});
    else if (!at->dependency->loaded)
        inspect_missing(at);
    else if (is_new(at->check, seen, at->trial, at->dependency))
        inspect_resolved(at);
}

static void inspect_trial(struct check *check, const struct trial *trial, struct id_map *seen)
{
    LIST_EACH (dependency, &trial->load.dependencies) {
        struct inspection at = {.check = check,
                                .model = check->model,
                                .trial = trial,
                                .dependency = dependency,
                                .file = dependency->requester->file,
                                .excuse = trials_excuse(&check->trials, trial, dependency)};
        inspect_dependency(&at, seen);
    }

    /* What is loaded first can also be the wrong copy, or let the load get further and fail there.
     */
    struct trial in_context = *trial;
    in_context.load = trial->attempt->load;
    for (size_t i = 0; trial->context && (trial->fails || trial->attempt->misses_name)
                       && i < in_context.load.dependencies.count;
         i++) {
        const struct dependency *dependency = &in_context.load.dependencies.items[i];
        if (!dependency_failed(dependency))
            continue;
        const struct dependency *alone = load_find_same(&trial->load, dependency);
        if (!alone || !dependency_failed(alone)) {
            struct inspection at = {.check = check,
                                    .model = check->model,
                                    .trial = &in_context,
                                    .dependency = dependency,
                                    .file = dependency->requester->file,
                                    .excuse = trials_excuse(&check->trials, trial, dependency)};
            inspect_dependency(&at, seen);
        }
    }
    inspect_load(check, trial);
    inspect_replaced(check, trial);
}

void check_run(struct check *check, struct model *model)
{
    const struct world *world = model->world;
    *check = (struct check){.model = model};
    trials_run(&check->trials, model, &check->arena);

    struct id_map seen = {0};
    LIST_EACH (trial, &check->trials)
        inspect_trial(check, *trial, &seen);
    for (struct file_cursor it = view_all_files(&model->view); file_cursor_next(&it);)
        if (it.file->kind == FILE_TARGET && !it.file->link_to && world_judges(world, it.file))
            inspect_file(check, it.file);
    inspect_import_order(check);
    inspect_modules(check);
    if (world->wheel) {
        inspect_wheel(check);
    } else {
        inspect_interfaces(check);
        inspect_installed_targets(check);
    }
    inspect_inputs(check);
    inspect_entries_to_drop(check);
    inspect_trace(check);
}

bool check_is_complete(const struct check *check, struct error *err)
{
    LIST_EACH (trial, &check->trials)
        if ((*trial)->load.too_deep)
            return error_set(err, "%s: its dependencies are nested deeper than the limit of %d",
                             (*trial)->root->listed_name, DEPENDENCY_DEPTH_LIMIT);
    return true;
}

void check_release(struct check *check)
{
    arena_release(&check->arena);
    *check = (struct check){0};
}
