#include "patcher/check/rules/whole_target.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/import/scripts.h"
#include "patcher/world/classify.h"

static void report(struct check *check, const struct target *target, struct finding finding)
{
    finding.target = target;
    settings_report(check->model->settings, &check->findings, finding, check->model->arena);
}

static struct finding about_paths(enum finding_kind kind, const struct target *target,
                                  const struct strings *paths, struct arena *arena)
{
    struct finding finding = {.kind = kind};
    LIST_EACH (path, paths)
        LIST_PUSH(arena, &finding.subjects,
                  (struct subject){NULL, path_inside(target->root, *path)});
    return finding;
}

static void check_metadata(struct check *check, const struct distribution *distribution)
{
    struct arena *arena = check->model->arena;
    const struct target *target = distribution->target;
    if (!distribution->info)
        return;
    const struct {
        enum finding_kind kind;
        const char *path, *reason;
    } files[] = {
        {FINDING_EMPTY_RECORD, distribution->record,
         distribution->has_empty_record ? "it is empty" : NULL},
        {FINDING_UNREADABLE_RECORD, distribution->record, distribution->record_trouble},
        {FINDING_UNREADABLE_METADATA, distribution->metadata_file, distribution->metadata_trouble},
        {FINDING_UNREADABLE_TAGS, path_join(arena, distribution->info, "WHEEL"),
         distribution->tags_trouble},
    };
    for (size_t i = 0; i < ARRAY_COUNT(files); i++) {
        const char *path = files[i].path;
        if (!files[i].reason)
            continue;
        struct finding finding =
            about_paths(files[i].kind, target, &(struct strings){&path, 1, 1}, arena);
        finding.reason = files[i].reason;
        if (finding.kind == FINDING_UNREADABLE_METADATA)
            finding.package = distribution->metadata.name;
        report(check, target, finding);
    }
}

static void check_readable(struct check *check, const struct target *target)
{
    struct arena *arena = check->model->arena;
    if (target->unreadable.count)
        report(check, target,
               about_paths(FINDING_UNREADABLE_FILE, target, &target->unreadable, arena));
    if (target->lost_editables.count)
        report(check, target,
               about_paths(FINDING_LOST_EDITABLE, target, &target->lost_editables, arena));
    LIST_EACH (distribution, &target->distributions)
        check_metadata(check, *distribution);
}

static void check_meant(struct check *check, const struct target *target)
{
    const char *version = text_after(path_name(target->path), "python");
    const char *inner = target_inner_environment(target, check->model->arena);
    if (inner)
        report(check, target, (struct finding){.kind = FINDING_HOLDS_ENVIRONMENT, .folder = inner});
    else if (target->type == TARGET_FOLDER && !target->venv
             && target->files.count + target->files_in_others == 0)
        report(check, target, (struct finding){.kind = FINDING_HOLDS_NOTHING});
    else if (target->type == TARGET_FILE && version && (!*version || text_is_digit(*version)))
        report(check, target, (struct finding){.kind = FINDING_IS_INTERPRETER});
}

static void check_venv(struct check *check, const struct target *target)
{
    struct finding finding = {.built_for = target->python_folder,
                              .needed_for = target->in_venv.python};
    switch (target->in_venv.state) {
    case VENV_SOUND:
        return;
    case VENV_WITHOUT_PYTHON:
        finding.kind = FINDING_INTERPRETER_GONE;
        break;
    case VENV_OF_OTHER_PYTHON:
        finding.kind = FINDING_INTERPRETER_CHANGED;
        break;
    case VENV_UPGRADED:
        finding.kind = FINDING_SITE_OF_FORMER_PYTHON;
        break;
    }
    report(check, target, finding);
}

void inspect_installed_targets(struct check *check)
{
    const struct world *world = check->model->world;
    LIST_EACH (target, world->targets) {
        if (world->operations->judges(world, *target)) {
            check_readable(check, *target);
            check_venv(check, *target);
            if (!(*target)->is_extension)
                check_meant(check, *target);
        }
    }
}

static void check_requirements(struct check *check, const struct target *target)
{
    LIST_EACH (distribution, &target->distributions)
        LIST_EACH (line, &(*distribution)->metadata.unreadable)
            report(check, target,
                   (struct finding){.kind = FINDING_UNREADABLE_REQUIREMENT,
                                    .package = (*distribution)->metadata.name,
                                    .line = *line});
}

static bool is_asked_for(struct check *check, const char *pattern)
{
    LIST_EACH (root, &check->roots)
        LIST_EACH (dependency, &(*root)->load.dependencies)
            if (strings_match(&(struct strings){&pattern, 1, 1}, dependency->name))
                return true;
    return false;
}

void inspect_inputs(struct check *check)
{
    const struct world *world = check->model->world;
    const struct target *first = world->wheel;
    if (world->wheel)
        check_requirements(check, world->wheel);
    for (size_t i = 0; !world->wheel && i < world->targets->count; i++) {
        const struct target *target = world->targets->items[i];
        if (world->operations->judges(world, target)) {
            first = first ? first : target;
            check_requirements(check, target);
        }
    }
    LIST_EACH (pattern, &check->model->settings->excluded)
        if (first && !is_asked_for(check, *pattern))
            report(check, first,
                   (struct finding){.kind = FINDING_OPTION_MATCHES_NO_NAME, .option = *pattern});
}

void inspect_unread_scripts(struct check *check)
{
    const struct world *world = check->model->world;
    struct strings unread = scripts_unread(check->model);
    LIST_EACH (path, &unread)
        LIST_EACH (target, world->targets)
            if (world->operations->judges(world, *target) && path_inside((*target)->root, *path))
                report(check, *target,
                       about_paths(FINDING_UNREADABLE_SOURCE, *target,
                                   &(struct strings){path, 1, 1}, check->model->arena));
}
