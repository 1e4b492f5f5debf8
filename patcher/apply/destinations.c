#include "patcher/apply/destinations.h"

#include <stdlib.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/staged_file.h"
#include "patcher/base/text.h"
#include "patcher/world/inventory.h"

bool destination_is_own_by_default(const struct target *target, struct arena *arena)
{
    return target->type == TARGET_WHEEL
        && (file_is_same(DEFAULT_WHEEL_DIR, path_folder(arena, target->path))
            || file_is_same(DEFAULT_WHEEL_DIR, path_folder(arena, target->resolved)));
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

static bool claim_output(struct destinations *self, const struct target *target, const char *output,
                         struct error *err)
{
    struct arena *arena = self->arena;
    const struct target *other = map_get(&self->outputs, output);
    if (other)
        return error_set(err, "%s and %s would both become %s", other->path, target->path, output);
    map_put(arena, &self->outputs, output, target);

    for (size_t i = self->inputs.count; i < self->targets->count; i++)
        map_put(arena, &self->inputs, self->targets->items[i]->resolved, self->targets->items[i]);
    const char *folder = path_resolve(arena, path_folder(arena, output));
    other = folder ? map_get(&self->inputs, path_join(arena, folder, path_name(output))) : NULL;
    return !other || other == target
        || error_set(err, "%s would be written over %s, which is an input too", target->path,
                     other->path);
}

/* Beside a download such as `app (1).whl`, the file of the proper name is no earlier output. */
static bool spares_neighbour(const struct target *target, const char *output, struct arena *arena,
                             struct error *err)
{
    return !file_is_same(path_folder(arena, output), path_folder(arena, target->path))
        || !file_exists(output) || file_is_same(output, target->path)
        || error_set(err,
                     "%s would be written over %s, which is another wheel; move that away, or "
                     "pass -w with another folder",
                     target->path, output);
}

bool destinations_assign(struct destinations *self, struct target *target, const char **output,
                         struct error *err)
{
    const char *folder = self->wheel_dir ? self->wheel_dir : DEFAULT_WHEEL_DIR;
    if (self->wheel_dir && file_exists(folder))
        return error_set(err, "-w %s: not a folder", folder);
    if (target->type != TARGET_WHEEL)
        return (!self->wheel_dir && !self->build_tag)
            || error_set(err, "%s is for wheels, and %s would be repaired in place",
                         self->wheel_dir ? "-w" : "--build-tag", target->path);
    if (!self->wheel_dir && destination_is_own_by_default(target, self->arena))
        return error_set(err,
                         "%s lies where the output goes; pass -w " DEFAULT_WHEEL_DIR
                         " to replace it, or -w with another folder",
                         target->path);

    inventory_open_wheel(target, self->arena);
    if (target->failure)
        return true;
    struct wheel_name name = target->wheel.name;
    if (self->build_tag && name.build && is_older_build(self->build_tag, name.build))
        return error_set(err,
                         "%s has build tag %s, which installers would prefer to --build-tag %s; "
                         "pass a higher one",
                         target->path, name.build, self->build_tag);
    name.build = self->build_tag ? self->build_tag : name.build;
    *output = path_join(self->arena, folder, wheel_name_format(&name, self->arena));
    return claim_output(self, target, *output, err)
        && spares_neighbour(target, *output, self->arena, err);
}

void destinations_sweep(struct destinations *destinations)
{
    if (!destinations->is_swept)
        staged_file_sweep(destinations->wheel_dir ? destinations->wheel_dir : DEFAULT_WHEEL_DIR);
    destinations->is_swept = true;
}

bool destinations_retag(struct destinations *self, const struct target *target,
                        const struct strings *platforms, const char **output, struct error *err)
{
    struct wheel_name name = target->wheel.name;
    name.build = self->build_tag ? self->build_tag : name.build;
    name.platforms = *platforms;
    *output = path_join(self->arena, path_folder(self->arena, *output),
                        wheel_name_format(&name, self->arena));
    return claim_output(self, target, *output, err);
}
