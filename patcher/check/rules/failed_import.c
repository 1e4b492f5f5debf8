#include "patcher/check/rules/failed_import.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/check/bare_lack.h"
#include "patcher/import/observed_roots.h"
#include "wheel/metadata/naming.h"
#include <signal.h>

/* The distribution that has the script or the top-level package, or NULL. */
static const struct distribution *owner_of_top(const struct model *model,
                                               const struct observation *observation,
                                               const char *script, const char *import)
{
    const char *path = script ? path_resolve(model->arena, script) : NULL;
    LIST_EACH (target, model->world->targets) {
        const char *name =
            script ? path && (*target)->root ? path_inside((*target)->root, path) : NULL : import;
        if (!name || !text_equal((*target)->interpreter, observation->target->interpreter))
            continue;
        const char *top = arena_substring(model->arena, name, strcspn(name, "./"));
        LIST_EACH (distribution, &(*target)->distributions)
            if (strings_contain(&(*distribution)->tops, top))
                return *distribution;
    }
    return NULL;
}

/* What a finding is about: the script if it is in a target, or else the import. */
static const struct file *place_of(struct check *check, const struct observation *observation,
                                   const char *script, const char *import)
{
    struct model *model = check->model;
    const struct distribution *owner =
        script ? owner_of_top(model, observation, script, NULL) : NULL;
    if (owner && !owner->target->context_only)
        return file_in_name_only(model, owner, owner->target, path_resolve(model->arena, script),
                                 NULL);
    owner = owner_of_top(model, observation, NULL, import);
    if (!owner) {
        struct distribution *unknown = ARENA_NEW(model->arena, struct distribution);
        *unknown = (struct distribution){
            .metadata.name = import, .improvised = true, .target = observation->target};
        owner = unknown;
    }
    return file_in_name_only(model, owner, observation->target,
                             path_join(model->arena, observation->target->root, import), import);
}

static struct route route_of(const struct observed_import *import)
{
    return (struct route){.reach = REACH_REQUIRED, .import = import->name, .was_run = true};
}

static bool names_library(const char *message, const char *name, struct arena *arena)
{
    const char *stem = text_starts(name, "lib") ? name + strlen("lib") : name;
    stem = arena_substring(arena, stem, strcspn(stem, ".-"));
    return strlen(stem) > 2 && strcasestr(message, stem);
}

static bool same_library_loads_later(struct model *model, const struct observation *observation,
                                     const struct observed_load *failed, const char *name)
{
    const char *stem = library_name_stem(model->arena, name);
    for (const struct observed_load *load = failed + 1;
         load < observation->loads.items + observation->loads.count; load++)
        if (load->end == LOAD_WORKED && load->kind == OBSERVED_LIBRARY
            && text_equal(library_name_stem(model->arena, path_name(load->name)), stem))
            return true;
    return false;
}

/* A package probes for many libraries. One is to blame if the exception comes from it or names it.
 * If only the script that asked is in the traceback, it may be. */
static void inspect_bare_load(struct check *check, const struct observation *observation,
                              const struct observed_load *load)
{
    struct model *model = check->model;
    const struct observed_import *import = &observation->imports.items[load->turn];
    /* cffi hands find_library the whole name that dlopen has refused. */
    bool is_stem = load->kind == OBSERVED_FIND && !library_name_is_likely(load->name);
    if (is_stem && text_starts(load->name, "lib"))
        return;
    const char *name =
        is_stem ? install_system_name_of(model, arena_printf(model->arena, "lib%s.so", load->name))
                : load->name;
    /* The loader's message names another library if this one was found. */
    if (!import->has_exception || !library_name_is_likely(name)
        || (load->message
            && !strstr(load->message, arena_printf(model->arena, "%s: cannot open", name))
            && !strstr(load->message, arena_printf(model->arena, "library %s: No such", name)))
        || same_library_loads_later(model, observation, load, name))
        return;
    bool is_sure = load->is_behind_failure || names_library(import->message, name, model->arena);
    if (!is_sure && !strings_contain(&import->scripts, load->script))
        return;
    struct bare_lack lack = {.script = place_of(check, observation, load->script, import->name),
                             .name = name,
                             .route = route_of(import),
                             .cause = is_sure ? CAUSE_NONE : CAUSE_UNVERIFIED};
    for (const struct observed_load *earlier = observation->loads.items; earlier < load;
         earlier++) {
        const struct file *file =
            earlier->end == LOAD_WORKED ? observed_file(model, earlier) : NULL;
        lack.carrier = file && file->owner == lack.script->owner ? file : lack.carrier;
    }
    map_add(&check->arena, &check->cache->told_names, name);
    /* A script tries the other spellings of a library after the first. */
    const char *family = arena_substring(model->arena, name, strcspn(name, ".-"));
    if (!map_add(&check->arena, &check->cache->told_names,
                 arena_printf(model->arena, "%s %s", import->name, family)))
        return;
    bare_name_report(check, &lack,
                     is_stem ? NULL : bare_name_holder(model, observation->target, name));
}

void inspect_observed_names(struct check *check)
{
    const struct observations *observations = check->model->observations;
    for (size_t i = 0; observations && i < observations->count; i++)
        LIST_EACH (load, &observations->items[i]->loads)
            if (load->end == LOAD_REFUSED && !strchr(load->name, '/'))
                inspect_bare_load(check, observations->items[i], load);
}

static bool is_explained(const struct check *check, const struct observed_import *import)
{
    return map_get(&check->cache->explained_imports, import->name) != NULL;
}

static void report(struct check *check, const struct file *file,
                   const struct observed_import *import, struct finding finding)
{
    finding.import = import->name;
    finding.was_run = true;
    rule_report(
        &(struct rule_context){
            .check = check, .model = check->model, .file = file, .route = route_of(import)},
        finding);
}

static const char *last_script_of(const struct observed_import *import)
{
    return import->scripts.count ? import->scripts.items[import->scripts.count - 1] : NULL;
}

/* The requirement is surely the cause if it is named like the module that was not found. */
static void inspect_requirements(struct check *check, const struct observation *observation,
                                 const struct observed_import *import)
{
    struct model *model = check->model;
    const struct file *place = place_of(check, observation, last_script_of(import), import->name);
    if (!requirements_unmet(&model->requirements, place->owner)->count)
        place = place_of(check, observation, NULL, import->name);
    struct fix fix = install_unmet_of(model, place);
    if (!fix.names.count)
        return;
    const struct strings *unmet = requirements_unmet(&model->requirements, place->owner);
    const char *module = import->absent_module
                           ? distribution_name_normalize(model->arena, import->absent_module)
                           : NULL;
    bool is_sure = false;
    LIST_EACH (name, unmet)
        is_sure |= (module && (strstr(*name, module) || text_starts(module, *name)))
                || strcasestr(import->message, *name);
    fix.kind = FIX_INSTALL_REQUIREMENTS;
    report(check, place, import,
           (struct finding){.kind = FINDING_REQUIREMENT_ABSENT,
                            .cause = is_sure ? CAUSE_ABSENT : CAUSE_UNVERIFIED,
                            .package = place->owner->metadata.name,
                            .line = strings_join(model->arena, unmet, ", "),
                            .fix = fix});
}

/* The release that the owner requires of a package that the exception names, if another is there.
 */
static struct fix broken_pin_of(struct model *model, const struct file *place, const char *message)
{
    const char *words = distribution_name_normalize(model->arena, message);
    LIST_EACH (line, &place->owner->metadata.requirements) {
        struct fix fix = install_required_release(
            model, place, world_find_distribution(model->world, place->owner, line->name));
        if (fix.versions && strstr(words, distribution_name_normalize(model->arena, line->name)))
            return fix;
    }
    return (struct fix){0};
}

/* Users give the name that pip takes. */
static struct finding about_absent_module(struct model *model, const struct file *place,
                                          const char *name)
{
    const struct distribution *namesake = world_find_distribution(
        model->world, place->owner, distribution_name_normalize(model->arena, name));
    struct finding finding = {.kind = FINDING_NO_SUCH_MODULE, .package = name};
    for (size_t i = 0; namesake && i < namesake->tops.count; i++) {
        const char *top = namesake->tops.items[i];
        if (*top != '_' && import_name_is_valid(top) && !finding.line) {
            finding.kind = FINDING_NAME_OF_DISTRIBUTION;
            finding.line = top;
        }
    }
    return finding;
}

/* The file whose code raised the signal, or else the one that was being loaded. */
static const struct file *file_that_crashed(struct model *model,
                                            const struct observation *observation)
{
    const char *path = observation->trace.crashed_in;
    const struct file *file = path ? view_find_path(&model->view, path) : NULL;
    if (file && world_judges(model->world, file))
        return file;
    file = NULL;
    LIST_EACH (load, &observation->loads)
        file = load->end == LOAD_UNFINISHED && observed_file(model, load)
                 ? observed_file(model, load)
                 : file;
    return file && world_judges(model->world, file) ? file : NULL;
}

static void inspect_failure(struct check *check, const struct observation *observation,
                            const struct observed_import *import)
{
    const struct trace *trace = &observation->trace;
    if (import->has_exception && !is_explained(check, import))
        inspect_requirements(check, observation, import);
    if (is_explained(check, import))
        return;
    struct model *model = check->model;
    struct finding finding = {
        .kind = FINDING_IMPORT_RAISED, .quote = import->message, .package = import->name};
    const struct file *file = NULL;
    if (import->has_exception) {
        file = place_of(check, observation, last_script_of(import), import->name);
        finding.fix = broken_pin_of(model, file, import->message);
        if (text_equal(import->absent_module, import->name))
            finding = about_absent_module(model, file, import->name);
    } else {
        const char *sought = observation->last_sought;
        bool is_installed = sought && owner_of_top(model, observation, NULL, sought);
        file = file_that_crashed(model, observation);
        file =
            file ? file : place_of(check, observation, NULL, is_installed ? sought : import->name);
        finding.kind = trace->timed_out                            ? FINDING_IMPORT_TIMED_OUT
                     : trace->signalled && trace->status == SIGILL ? FINDING_ILLEGAL_INSTRUCTION
                                                                   : FINDING_IMPORT_ENDED;
    }
    report(check, file, import, finding);
}

/* Many packages load their native code only in a submodule, so that their name alone shows little.
 */
static void inspect_idle_import(struct check *check, const struct observation *observation,
                                const struct observed_import *import)
{
    const struct distribution *owner = owner_of_top(check->model, observation, NULL, import->name);
    if (import->status != IMPORT_OK || !owner || strchr(import->name, '.'))
        return;
    const struct tally *tally = roots_tally(&check->roots, owner);
    LIST_EACH (root, &check->roots)
        if ((*root)->file->owner == owner)
            return;
    if (tally->has_native_module)
        report(check, place_of(check, observation, NULL, import->name), import,
               (struct finding){.kind = FINDING_MODULES_NOT_IMPORTED, .package = import->name});
}

/* The loader has refused the package's own file, and the model does not see why. */
static void inspect_lost_code(struct check *check, const struct root *root)
{
    const struct sighting *seen = root->seen;
    if (seen && !root_has_loaded(root) && !root->fails && !root->result->load.too_deep
        && seen->import->status == IMPORT_OK && file_is_of_import(root->file, seen->import->name)
        && !is_explained(check, seen->import)
        && !strstr(seen->load->message, "cannot open shared object"))
        report(check, root->file, seen->import,
               (struct finding){.kind = FINDING_NATIVE_CODE_LOST,
                                .package = seen->import->name,
                                .quote = seen->load->message});
}

void inspect_failed_imports(struct check *check)
{
    const struct observations *observations = check->model->observations;
    /* The imports were run before the plan. The next run tells what a repair has left. */
    if (!observations || check->model->view.plan.count)
        return;
    LIST_EACH (root, &check->roots)
        inspect_lost_code(check, *root);
    LIST_EACH (observation, observations) {
        if (observation_failure(*observation))
            inspect_failure(check, *observation, observation_failure(*observation));
        LIST_EACH (import, &(*observation)->imports)
            if (observations->is_all_that_counts)
                inspect_idle_import(check, *observation, import);
    }
}
