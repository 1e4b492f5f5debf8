#include "patcher/advice/places.h"

#include "patcher/base/path.h"
#include "patcher/catalog/catalog.h"

static const char *folder_for_reader(const struct world *world, const struct file *file,
                                     struct arena *arena)
{
    if (!world->site)
        return file->folder;
    const char *rest = path_inside(world->site, file->folder);
    if (rest)
        return *rest ? rest : "site-packages";
    rest = path_inside(world->prefix, file->folder);
    return rest ? path_join(arena, "PREFIX", rest) : "the system";
}

const char *place_describe(const struct world *world, const struct file *file, struct arena *arena)
{
    const char *place =
        arena_printf(arena, "%s in %s", file->name, folder_for_reader(world, file, arena));
    if (file->assumed)
        return arena_printf(arena, "%s (%s, once installed)", place, file->assumed->distribution);
    return file->owner && !file->owner->improvised
             ? arena_printf(arena, "%s (%s)", place, file->owner->metadata.name)
             : place;
}

const char *places_describe(const struct world *world, const struct files *files,
                            struct arena *arena)
{
    struct strings places = {0};
    LIST_EACH (file, files)
        LIST_PUSH(arena, &places, place_describe(world, *file, arena));
    return strings_join(arena, &places, "; ");
}
