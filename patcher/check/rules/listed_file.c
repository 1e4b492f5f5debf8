#include "patcher/check/rules/listed_file.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/check/rules/conda_package.h"
#include "patcher/import/graph.h"
#include "patcher/import/scripts.h"

static void report(struct check *check, const struct file *file, struct route route,
                   struct finding finding)
{
    finding.package = file->owner->metadata.name;
    finding.fix = (struct fix){.kind = FIX_REINSTALL, .file = file, .distribution = file->owner};
    rule_report(
        &(struct rule_context){.check = check, .model = check->model, .file = file, .route = route},
        finding);
}

static void report_names(struct check *check, const struct map *told,
                         const struct distribution *owner, const struct strings *names,
                         enum finding_kind kind)
{
    struct arena *arena = check->model->arena;
    LIST_EACH (name, names) {
        const char *path =
            path_fold(arena, path_join(arena, path_folder(arena, owner->info), *name));
        /* After `pip install --target`, the rows for the prefix lead nowhere. */
        if (!map_get(told, path_name(path))
            && (owner->target->prefix || !text_starts(*name, "../")))
            report(check, file_in_name_only(check->model, owner, owner->target, path, NULL),
                   (struct route){0}, (struct finding){.kind = kind});
    }
}

/* conda's recipes move files, and leave RECORD as it was. */
static bool record_is_current(const struct distribution *owner)
{
    return owner->record && owner->installer != INSTALLER_CONDA && !owner->is_superseded;
}

/* Users know a distribution by the package that has its name, which may load through another. */
static const char *import_to_name(struct model *model, const struct file *file, const char *own)
{
    LIST_EACH (name, &file->owner->tops) {
        const char *init =
            arena_printf(model->arena, "%s/%s/__init__.py", file->target->root, *name);
        if (!strcasecmp(*name, file->owner->metadata.name)
            && id_map_get(&imports_of_top(model, file->target, file->owner, init)->has_loading_call,
                          ID(file->owner)))
            return *name;
    }
    return own;
}

static void inspect_resized(struct check *check, const struct map *told, const struct file *file)
{
    struct model *model = check->model;
    if (file->damage && !map_get(told, file->name)) {
        report(check, file, (struct route){0}, (struct finding){.kind = FINDING_CUT_SHORT});
    } else if (!file->is_module && file->facts.kind == OBJECT_LIBRARY) {
        /* What Python calls through ctypes or cffi leaves no symbol to check. Stripping changes a
         * size too, so a SONAME that fits the name speaks for the file. */
        bool is_renamed = !file->facts.soname
                       || !text_equal(library_name_stem(model->arena, file_soname(file)),
                                      library_name_stem(model->arena, file->name));
        const struct import_sequence *top =
            imports_of_top(model, file->target, file->owner, file->path);
        if (imports_find(top, file)
            || (!roots_tally(&check->roots, file->owner)->has_modules
                && scripts_that_load(model, file->owner).count))
            report(check, file,
                   (struct route){.reach = is_renamed ? REACH_REQUIRED : REACH_OPTIONAL,
                                  .import = import_to_name(model, file, top->import)},
                   (struct finding){.kind = FINDING_LIBRARY_REPLACED, .cause = CAUSE_UNVERIFIED});
    }
}

static struct map names_with_errors(struct check *check)
{
    struct map told = {0};
    LIST_EACH (item, &check->findings) {
        const struct finding *finding = *item;
        enum finding_code code = finding_code(finding);
        if (finding->severity != SEVERITY_ERROR
            || (code != CODE_DELETED_FILE && code != CODE_UNLOADABLE_FILE))
            continue;
        if (finding->library)
            map_add(&check->arena, &told, finding->library);
        else
            LIST_EACH (subject, &finding->subjects)
                map_add(&check->arena, &told, path_name(subject->name));
    }
    return told;
}

void inspect_listed_files(struct check *check)
{
    const struct world *world = check->model->world;
    struct map told = names_with_errors(check);
    LIST_EACH (target, world->targets) {
        if (!world->operations->judges(world, *target))
            continue;
        LIST_EACH (owner, &(*target)->distributions) {
            if (!record_is_current(*owner))
                continue;
            report_names(check, &told, *owner, &(*owner)->gone, FINDING_ENTRY_POINT_GONE);
            report_names(check, &told, *owner, &(*owner)->resized, FINDING_CUT_SHORT);
        }
        inspect_conda_files(check, *target, &told);
    }
    LIST_EACH (file, &world->files)
        if ((*file)->was_resized && world_judges(world, *file) && record_is_current((*file)->owner))
            inspect_resized(check, &told, *file);
}
