#include "patcher/import/reach.h"

#include "patcher/import/graph.h"
#include "patcher/import/observed_roots.h"
#include "patcher/import/preloads.h"
#include "patcher/import/roots.h"

/* Files that no installer has put there, such as a build folder's. The user named them all. */
static bool is_loose(const struct file *file)
{
    return file->owner->improvised && !file->target->site && file->target->type != TARGET_SITE;
}

static struct route as_last_resort(struct route route, bool another_loads)
{
    route.is_last_resort = !another_loads && route.reach != REACH_REQUIRED;
    route.reach = another_loads ? route.reach : REACH_REQUIRED;
    return route;
}

static struct route route_by_import(struct model *model, const struct file *file,
                                    const char *otherwise)
{
    const struct import_sequence *top =
        imports_of_top(model, file->target, file->owner, file->path);
    const struct import_step *step = imports_find(top, file);
    if (step && step->likelihood == LIKELIHOOD_CERTAIN)
        return (struct route){.reach = REACH_REQUIRED, .import = step->import};
    return (struct route){.reach = is_loaded_before_modules(model, file) ? REACH_REQUIRED
                                                                         : REACH_OPTIONAL,
                          .import = otherwise ? otherwise : top->import};
}

struct route route_to_module(struct roots *roots, const struct file *module)
{
    const char *name =
        module->is_module ? imports_name_of(roots->model, module->target, module->path) : NULL;
    struct route route = route_by_import(roots->model, module, name);
    bool is_top_level = name && *name != '_' && !strchr(name, '.');
    if (is_top_level
        || package_facts_cover(&roots->model->package_facts, &module->owner->metadata,
                               FACT_REQUIRES, module->path))
        route.reach = REACH_REQUIRED;
    const struct file *const *loading = roots_tally(roots, module->owner)->loading_modules;
    return as_last_resort(route, loading[loading[0] == module] != NULL);
}

static struct route route_to_program(struct roots *roots, const struct file *file)
{
    const struct world *world = roots->model->world;
    const struct tally *tally = roots_tally(roots, file->owner);
    if (is_loose(file))
        return as_last_resort((struct route){.reach = REACH_OPTIONAL},
                              tally->has_modules || tally->program_loads);
    return (struct route){.reach = world->host && world_has_in_site(world, file) ? REACH_UNREACHED
                                                                                 : REACH_OPTIONAL};
}

static struct route route_to_library(struct roots *roots, const struct root *root)
{
    struct model *model = roots->model;
    const struct file *file = root->file;
    const struct distribution *owner = file->owner;
    if (!file_has_import_context(model, file))
        return (struct route){.reach = REACH_UNREACHED};
    const struct import_step *step =
        root->step ? root->step : imports_find(imports_around(model, file), file);
    if (step) {
        struct route route = route_by_import(model, file, step->import);
        route.is_guess = step->is_guess;
        return as_last_resort(
            route, route.reach == REACH_REQUIRED || roots_tally(roots, owner)->has_modules
                       || roots_tally_libraries(roots, owner)->named_library_loads);
    }
    if (package_facts_cover(&model->package_facts, &owner->metadata, FACT_OPENS, file->path))
        return (struct route){.reach = REACH_OPTIONAL, .is_guess = true};
    struct route route = {.reach = REACH_UNREACHED, .is_guess = true};
    if (root->kind != ROOT_TOP_LIBRARY)
        return route;
    const struct tally *tally = roots_tally_libraries(roots, owner);
    if (model->world->wheel || is_loose(file))
        return as_last_resort(route, tally->library_loads);
    const struct import_sequence *top = imports_of_top(model, file->target, owner, file->path);
    if (tally->named_library_loads || !id_map_get(&top->has_loading_call, ID(owner)))
        return route;
    route.import = top->import;
    route.may_be_unused = true;
    return as_last_resort(route, false);
}

/* A package that catches the failure of its own native code goes on without it. Where it has other
 * code that loads, or the code is another package's, it may only have probed for an extra. */
static struct route route_as_seen(struct roots *roots, const struct root *root)
{
    const struct sighting *seen = root->seen;
    const struct tally *tally = roots_tally(roots, root->file->owner);
    bool import_fails = seen->import->status != IMPORT_OK;
    bool is_own = file_is_of_import(root->file, seen->import->name);
    struct route route = {.reach = REACH_REQUIRED, .import = seen->import->name, .was_run = true};
    if (root_has_loaded(root)) {
        route.works = !import_fails && seen->load->end == LOAD_WORKED;
    } else if (!seen->load->is_behind_failure) {
        route.reach = REACH_OPTIONAL;
        route.works = !import_fails && !is_own;
        route = as_last_resort(route, !(is_own || import_fails) || tally->loading_modules[0]
                                          || tally->has_run_library);
    }
    return route;
}

static bool import_has_worked(const struct model *model, const struct file *file)
{
    for (size_t i = 0; model->observations && i < model->observations->count; i++)
        LIST_EACH (import, &model->observations->items[i]->imports)
            if (import->status == IMPORT_OK && file_is_of_import(file, import->name))
                return true;
    return false;
}

struct route route_to(struct roots *roots, const struct root *root)
{
    if (root->seen)
        return route_as_seen(roots, root);
    if (root->kind == ROOT_NAMED)
        return (struct route){.reach = REACH_REQUIRED};
    if (root->kind == ROOT_PROGRAM)
        return route_to_program(roots, root->file);
    struct route route = root->kind == ROOT_MODULE ? route_to_module(roots, root->file)
                                                   : route_to_library(roots, root);
    /* The real import did not get here. */
    if (route.reach == REACH_REQUIRED && import_has_worked(roots->model, root->file)) {
        route.reach = REACH_OPTIONAL;
        route.import = root->file->is_module
                         ? imports_name_of(roots->model, root->file->target, root->file->path)
                         : NULL;
    }
    return route;
}
