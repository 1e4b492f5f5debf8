#include "patcher/cli/destinations.h"

#include <stdlib.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/inventory/inventory.h"

#define DEFAULT_WHEEL_DIR "wheelhouse"

static bool lies_in_default_folder(const struct target *target, struct arena *arena)
{
    return target->type == TARGET_WHEEL
        && (file_is_same(DEFAULT_WHEEL_DIR, path_folder(arena, target->path))
            || file_is_same(DEFAULT_WHEEL_DIR, path_folder(arena, target->resolved)));
}

const char *destinations_repair_arguments(const struct outcomes *outcomes,
                                          const struct options *options, struct arena *arena)
{
    LIST_EACH (outcome, outcomes)
        if (!options->wheel_dir && lies_in_default_folder(outcome->target, arena))
            return arena_printf(arena, "-w " DEFAULT_WHEEL_DIR " %s", options->rules.arguments);
    return options->rules.arguments;
}

/* Installers order build tags by their number, and then by the rest as text. */
static bool is_older_build(const char *tag, const char *other)
{
    char *rest;
    char *other_rest;
    unsigned long long number = strtoull(tag, &rest, 10);
    unsigned long long other_number = strtoull(other, &other_rest, 10);
    return number != other_number ? number < other_number : strcmp(rest, other_rest) < 0;
}

static bool check_output_is_free(const struct outcome *outcome, const struct outcomes *outcomes,
                                 const struct targets *targets, struct arena *arena,
                                 struct error *err)
{
    for (const struct outcome *other = outcomes->items; other < outcome; other++)
        if (text_equal(other->output, outcome->output))
            return error_set(err, "%s and %s would both become %s", other->target->path,
                             outcome->target->path, outcome->output);
    const char *folder = path_resolve(arena, path_folder(arena, outcome->output));
    const char *place = folder ? path_join(arena, folder, path_name(outcome->output)) : NULL;
    LIST_EACH (other, targets)
        if (*other != outcome->target && text_equal((*other)->resolved, place))
            return error_set(err, "%s would be written over %s, which is an input too",
                             outcome->target->path, (*other)->path);
    return true;
}

bool destinations_assign(struct outcomes *outcomes, const struct targets *targets,
                         const struct options *options, struct arena *arena, struct error *err)
{
    const char *folder = options->wheel_dir ? options->wheel_dir : DEFAULT_WHEEL_DIR;
    if (options->wheel_dir && file_exists(folder))
        return error_set(err, "-w %s: not a folder", folder);
    LIST_EACH (outcome, outcomes) {
        struct target *target = outcome->target;
        if (target->type != TARGET_WHEEL) {
            if (options->wheel_dir || options->build_tag)
                return error_set(err, "%s is for wheels, and %s would be repaired in place",
                                 options->wheel_dir ? "-w" : "--build-tag", target->path);
            continue;
        }
        if (!options->wheel_dir && lies_in_default_folder(target, arena))
            return error_set(err,
                             "%s lies where the output goes; pass -w " DEFAULT_WHEEL_DIR
                             " to replace it, or -w with another folder",
                             target->path);
        inventory_open_wheel(target, arena);
        if (target->failure)
            continue;
        struct wheel_name name = target->wheel.name;
        if (options->build_tag && name.build && is_older_build(options->build_tag, name.build))
            return error_set(err,
                             "%s has build tag %s, which installers would prefer to --build-tag "
                             "%s; pass a higher one",
                             target->path, name.build, options->build_tag);
        name.build = options->build_tag ? options->build_tag : name.build;
        outcome->output = path_join(arena, folder, wheel_name_format(&name, arena));
        if (!check_output_is_free(outcome, outcomes, targets, arena, err))
            return false;
    }
    return true;
}
