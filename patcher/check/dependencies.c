#include "patcher/check/dependencies.h"

#include "patcher/check/rules/failed_load.h"
#include "patcher/check/rules/missing_library.h"
#include "patcher/check/rules/other_supplier.h"
#include "patcher/check/rules/wrong_copy.h"
#include "patcher/resolve/supply.h"

/* Hundreds of modules load the same libraries in the same way, and one look at each will do. */
static bool is_new(struct check *check, struct id_map *seen, const struct root *root,
                   const struct dependency *dependency)
{
    struct id_map *ways = id_map_ensure(
        &check->arena, seen, ID_PAIR(dependency->requester->file, dependency->name), sizeof *ways);
    uint64_t manner = (uint64_t)root->kind << 6 | (uint64_t)dependency->answer.via << 2
                    | (uint64_t)dependency->requester->deferred << 1
                    | dependency->requester->optional;
    /* No address uses its top bits. */
    return id_map_add(&check->arena, ways,
                      (struct id){(uintptr_t)dependency->answer.found,
                                  (uintptr_t)root->file->owner ^ manner << 54});
}

static void inspect_dependency(const struct rule_context *at, struct id_map *seen)
{
    if (root_has_loaded(at->root) && dependency_failed(at->dependency)
        && !dependency_is_deferred(at->dependency))
        return;
    if (supply_is_vouched_for(at->model, at->file, at->dependency->name)) {
        inspect_excluded(at);
        return;
    }
    bool is_drivers = catalog_roles(at->model->catalog, at->dependency->name) & ROLE_DRIVER;
    if (at->preload == PRELOAD_BY_MODULE && !is_drivers
        && !supply_needs_path(at->model, at->file, at->dependency->name))
        rule_report(at, (struct finding){.kind = FINDING_LOADED_FIRST});
    else if (!at->dependency->loaded)
        inspect_missing(at);
    else if (is_new(at->check, seen, at->root, at->dependency))
        inspect_resolved(at);
}

static void inspect_root(struct check *check, const struct root *root, struct id_map *seen)
{
    LIST_EACH (dependency, &root->load.dependencies) {
        struct rule_context at = {.check = check,
                                  .model = check->model,
                                  .root = root,
                                  .dependency = dependency,
                                  .file = dependency->requester->file,
                                  .preload = preload_of(&check->roots, root, dependency)};
        inspect_dependency(&at, seen);
    }

    /* What is loaded first can also be the wrong copy, or let the load get further and fail there.
     */
    struct root in_context = *root;
    in_context.load = root->result->load;
    for (size_t i = 0; root->context && (root->fails || root->result->misses_name)
                       && i < in_context.load.dependencies.count;
         i++) {
        const struct dependency *dependency = &in_context.load.dependencies.items[i];
        if (!dependency_failed(dependency))
            continue;
        const struct dependency *alone = load_find_same(&root->load, dependency);
        if (!alone || !dependency_failed(alone)) {
            struct rule_context at = {.check = check,
                                      .model = check->model,
                                      .root = &in_context,
                                      .dependency = dependency,
                                      .file = dependency->requester->file,
                                      .preload = preload_of(&check->roots, root, dependency)};
            inspect_dependency(&at, seen);
        }
    }
    if (!root_has_loaded(root))
        inspect_load(check, root);
}

void inspect_roots(struct check *check)
{
    struct id_map seen = {0};
    LIST_EACH (root, &check->roots)
        inspect_root(check, *root, &seen);
}
