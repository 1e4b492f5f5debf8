#include "patcher/check/rules/unusable_module.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/import/graph.h"
#include "patcher/import/literals.h"
#include "patcher/import/modules.h"
#include "patcher/import/scripts.h"

/* A file that has a module's name, and is not a module that the interpreter would pick. */
struct unusable {
    const struct distribution *owner;
    const struct target *target;
    const char *path, *listed_name;
    const struct file *file; /* NULL if it is gone, or not ELF */
    bool is_gone;
    bool was_changed; /* since it was installed */
};

/* Some distributions carry builds for several systems, or can do without their modules. Such a file
 * is not theirs to use here, so for it there is no build rather than a broken one. */
static void report(struct check *check, const struct unusable *module, struct finding finding,
                   enum likelihood likelihood)
{
    struct model *model = check->model;
    const struct distribution *owner = module->owner;
    struct rule_context at = {.check = check,
                              .model = model,
                              .file = module->file
                                        ? module->file
                                        : file_in_name_only(model, owner, module->target,
                                                            module->path, module->listed_name)};
    if (model->world->host && !owner->improvised)
        finding.fix =
            (struct fix){.kind = finding.fix.kind, .file = at.file, .distribution = owner};
    else
        finding.fix.kind = FIX_USUAL;

    const struct tally *tally = roots_tally(&check->roots, owner);
    bool has_other_code =
        tally->has_native_module || owner->is_pure
        || (!tally->has_modules && roots_tally_libraries(&check->roots, owner)->library_loads);
    bool is_spare =
        finding_code(&finding) == CODE_WRONG_BUILD || finding.kind == FINDING_MODULE_WITHOUT_HOOK;
    at.route.import = imports_of_top(model, module->target, owner, module->path)->import;
    at.route.reach = REACH_REQUIRED;
    if (likelihood != LIKELIHOOD_CERTAIN && has_other_code && !at.file->is_named) {
        const char *name = imports_name_of(model, module->target, module->path);
        at.route.import = name && !text_starts(at.file->name, "lib") ? name : at.route.import;
        at.route.reach = likelihood || !is_spare ? REACH_OPTIONAL : REACH_UNREACHED;
        finding.cause = finding.cause ? finding.cause : is_spare ? CAUSE_ABSENT : CAUSE_BROKEN;
        finding.is_expected = at.route.reach == REACH_UNREACHED;
    }
    rule_report(&at, finding);
}

static struct finding misfit_finding(const struct model *model, const struct unusable *module,
                                     const struct module_name *name, enum misfit misfit)
{
    struct finding finding = {.fix.kind = FIX_REINSTALL_BUILD};
    if (misfit == MISFIT_PYTHON) {
        finding.kind = name->debug || !name->python_folder ? FINDING_MODULE_FOR_OTHER_BUILD
                                                           : FINDING_MODULE_FOR_OTHER_PYTHON;
        finding.built_for = name->python_folder;
        finding.needed_for = module_python_of(model, module->target);
    } else if (misfit == MISFIT_C_LIBRARY) {
        bool is_musl = name->system == MODULE_LINUX_MUSL
                    || (module->file && file_is_built_for_musl(module->file));
        finding.kind = is_musl ? FINDING_MODULE_FOR_MUSL : FINDING_MODULE_FOR_GLIBC;
    } else {
        finding.kind = FINDING_MODULE_FOR_OTHER_SYSTEM;
        finding.built_for = misfit == MISFIT_MACHINE ? name->machine : "another system";
        if (name->system == MODULE_WINDOWS || name->system == MODULE_MACOS)
            finding.built_for = name->system == MODULE_WINDOWS ? "Windows" : "macOS";
    }
    return finding;
}

/* For a library that is loaded by its path. One that a file needs is reported with that file. A
 * distribution that has no other native code left needs any of them. */
static enum likelihood likelihood_of_library(struct check *check, const struct unusable *library,
                                             const struct import_sequence *sequence)
{
    const struct tally *tally = roots_tally(&check->roots, library->owner);
    bool loads = id_map_get(&sequence->has_loading_call, ID(library->owner)) != NULL;
    if (!tally->has_modules && (loads || library->is_gone)
        && !roots_tally_libraries(&check->roots, library->owner)->library_loads)
        return LIKELIHOOD_CONDITIONAL;
    enum likelihood likelihood = LIKELIHOOD_NONE;
    struct strings starts = literals_naming(path_name(library->path), check->model->arena);
    for (const char **start = starts.items; loads && start < starts.items + starts.count; start++) {
        likelihood = MAX_OF(likelihood, imports_want(sequence, *start));
        if (map_get(&sequence->literals, *start))
            likelihood = MAX_OF(likelihood, LIKELIHOOD_MAYBE);
    }
    return likelihood;
}

static bool is_needed_by_name(struct check *check, const char *name)
{
    for (size_t i = 0; !check->cache->knows_missed_names && i < check->roots.count; i++)
        LIST_EACH (dependency, &check->roots.items[i]->load.dependencies)
            if (!dependency->loaded)
                map_add(&check->arena, &check->cache->missed_names, dependency->name);
    check->cache->knows_missed_names = true;
    return map_get(&check->cache->missed_names, name) != NULL;
}

static void inspect_library(struct check *check, const struct unusable *library,
                            const struct import_sequence *sequence)
{
    struct model *model = check->model;
    enum likelihood likelihood = likelihood_of_library(check, library, sequence);
    struct finding finding = {.fix.kind = FIX_REINSTALL, .package = library->owner->metadata.name};
    if (is_needed_by_name(check, path_name(library->path)) || !likelihood)
        return;
    if (library->is_gone)
        finding.kind = FINDING_ENTRY_POINT_GONE;
    else if (!library->file || library->file->damage)
        finding.kind = FINDING_ENTRY_POINT_DAMAGED;
    else if (module_misfit(model, library->file) == MISFIT_C_LIBRARY)
        finding = misfit_finding(model, library, &(struct module_name){0}, MISFIT_C_LIBRARY);
    else
        return;
    report(check, library, finding, likelihood);
}

static void inspect_unusable(struct check *check, const struct unusable *module)
{
    struct model *model = check->model;
    struct module_name name;
    bool is_importable = module_name_parse(&name, path_name(module->path), model->arena);
    const char *bare =
        is_importable ? path_join(model->arena, path_folder(model->arena, module->path), name.stem)
                      : NULL;
    if (bare && module_picked_at(model, bare))
        return;

    const struct import_sequence *sequence =
        imports_of_top(model, module->target, module->owner, module->path);
    enum likelihood likelihood = bare ? imports_want(sequence, bare) : LIKELIHOOD_NONE;
    bool has_source = bare && imports_have_source(model, bare);
    bool looks_like_one = bare
                       && (name.python_folder || name.is_abi3 || name.system == MODULE_WINDOWS
                           || (module->was_changed && !text_starts(name.stem, "lib")));
    if (!looks_like_one && !(likelihood && !has_source)
        && !(module->file && module->file->is_module)) {
        inspect_library(check, module, sequence);
        return;
    }

    if (!bare)
        return;
    enum misfit misfit = module->file ? module_misfit(model, module->file)
                                      : module_name_misfit(model, module->target, &name);
    struct finding finding = {.fix.kind = FIX_REINSTALL, .package = module->owner->metadata.name};
    bool has_newer_hook = misfit == MISFIT_PYTHON && module->file
                       && module->file->has_only_export_hook && !name.python_folder;
    if (misfit && !has_newer_hook)
        finding = misfit_finding(model, module, &name, misfit);
    else if (module->is_gone)
        finding.kind = FINDING_ENTRY_POINT_GONE;
    else if (!module->file || module->file->damage)
        finding.kind = FINDING_ENTRY_POINT_DAMAGED;
    else if (has_newer_hook || (likelihood >= LIKELIHOOD_CONDITIONAL && !has_source))
        finding.kind = FINDING_MODULE_WITHOUT_HOOK;
    else
        return;
    /* The importer passes over another suffix, and then takes the source. */
    finding.cause = has_source && misfit ? CAUSE_UNVERIFIED : CAUSE_NONE;
    report(check, module, finding, likelihood);
}

static void inspect_listed(struct check *check, const struct distribution *owner,
                           const struct strings *names, bool are_gone)
{
    struct arena *arena = check->model->arena;
    const struct world *world = check->model->world;
    const char *site = world->site ? world->site : path_folder(arena, owner->info);
    LIST_EACH (name, names) {
        const char *path = path_join(arena, site, *name);
        if (!text_starts(*name, "../"))
            inspect_unusable(
                check, &(struct unusable){
                           owner, owner->target, path,
                           world->site ? *name : path_relative(arena, owner->target->root, path),
                           NULL, are_gone, are_gone || strings_contain(&owner->resized, *name)});
    }
}

/* Only a name with a tag is worth reading the source for: any library can be called NAME.so. */
static bool is_suspect(struct model *model, const struct file *file)
{
    if (!world_judges(model->world, file) || !world_has_in_site(model->world, file)
        || !text_ends(file->name, ".so"))
        return false;
    if (file->is_module)
        return !model_is_foreign(model, file) && module_misfit(model, file);
    return file->damage || module_misfit(model, file) == MISFIT_C_LIBRARY
        || strstr(file->name, ".cpython-") || text_ends(file->name, ".abi3.so");
}

static void report_whole(struct check *check, const struct distribution *distribution,
                         struct finding finding)
{
    struct arena *arena = check->model->arena;
    const struct target *target = distribution->target;
    const char *path = path_join(arena, distribution->info, "WHEEL");
    report(check,
           &(struct unusable){.owner = distribution,
                              .target = target,
                              .path = path,
                              .listed_name = path_relative(arena, target->root, path)},
           finding, LIKELIHOOD_NONE);
}

/* Its native code may be in files that mean nothing here, such as a .dll. */
static void inspect_platform(struct check *check, const struct distribution *distribution)
{
    const char *tag = distribution->platform_tag;
    const struct tally *tally = roots_tally(&check->roots, distribution);
    if (!tag || !(text_starts(tag, "win") || text_starts(tag, "macosx")) || tally->has_native_file
        || distribution->not_elf.count)
        return;
    report_whole(check, distribution,
                 (struct finding){.kind = FINDING_MODULE_FOR_OTHER_SYSTEM,
                                  .built_for = text_starts(tag, "win") ? "Windows" : "macOS",
                                  .fix.kind = FIX_REINSTALL_BUILD});
}

/* RECORD does not list what an editable install builds in its project, so only the tag tells. */
static void inspect_editable(struct check *check, const struct distribution *distribution)
{
    const char *tag = distribution->platform_tag;
    if (!distribution->origin.editable || !tag || !text_starts(tag, "linux")
        || strings_contain(&distribution->target->lost_editables, distribution->info)
        || roots_tally(&check->roots, distribution)->has_native_file || distribution->gone.count)
        return;
    LIST_EACH (target, check->model->world->targets)
        if (text_equal((*target)->owner_info, distribution->info)
            && (*target)->files.count + (*target)->files_in_others > 0)
            return;
    report_whole(check, distribution,
                 (struct finding){.kind = FINDING_EDITABLE_NOT_BUILT,
                                  .package = distribution->metadata.name,
                                  .fix.kind = FIX_REINSTALL});
}

/* As in a `pip install --target` folder. */
static void note_unknown_interpreter(struct check *check, const struct file *module)
{
    struct model *model = check->model;
    struct module_name name;
    if (model->world->host && module->target->type == TARGET_SITE && !module->target->python_folder
        && world_judges(model->world, module)
        && module_name_parse(&name, module->name, model->arena) && name.python_folder)
        rule_report(
            &(struct rule_context){.check = check, .model = model, .file = module},
            (struct finding){.kind = FINDING_UNKNOWN_INTERPRETER, .built_for = name.python_folder});
}

void inspect_modules(struct check *check)
{
    struct model *model = check->model;
    const struct world *world = model->world;
    LIST_EACH (file, &world->files) {
        if (is_suspect(model, *file))
            inspect_unusable(check,
                             &(struct unusable){(*file)->owner, (*file)->target, (*file)->path,
                                                (*file)->listed_name, *file, false, false});
        else if ((*file)->is_module)
            note_unknown_interpreter(check, *file);
    }

    const struct targets *targets =
        world->wheel ? &(struct targets){(struct target **)&world->wheel, 1, 1} : world->targets;
    LIST_EACH (target, targets) {
        for (size_t i = 0;
             world->operations->judges(world, *target) && i < (*target)->distributions.count; i++) {
            const struct distribution *distribution = (*target)->distributions.items[i];
            if (distribution->info || world->wheel) {
                inspect_listed(check, distribution, &distribution->gone, true);
                inspect_listed(check, distribution, &distribution->not_elf, false);
                inspect_platform(check, distribution);
                inspect_editable(check, distribution);
            }
        }
    }
}
