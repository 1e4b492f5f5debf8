#include "patcher/loader/promises.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/loader/cuda_major.h"

static struct object *promised_object(struct loader *loader, const struct catalog_library *row,
                                      const char *path, const struct object *requester)
{
    LIST_EACH (known, &loader->promised)
        if ((*known)->promise == row && text_equal((*known)->path, path))
            return *known;
    struct scene *scene = loader->scene;
    struct object *object =
        scene_invent(scene, ORIGIN_PROMISED, path, &requester->binary->facts.architecture);
    object->promise = row;
    object->halves = path_inside(scene->site, path) ? HALF_EITHER : 0;
    LIST_PUSH(scene->arena, &loader->promised, object);
    return object;
}

struct objects promises_of(struct loader *loader, struct object *requester, const char *name)
{
    struct scene *scene = loader->scene;
    struct arena *arena = scene->arena;
    struct objects promised = {0};
    if (!scene->wheel || !requester->package || !catalog_knows_library(loader->catalog, name))
        return promised;
    struct catalog_rows rows =
        catalog_find(loader->catalog, name, cuda_major_of(loader, requester), arena);
    struct strings places = {0};
    LIST_EACH (row, &rows) {
        const char *folder = path_fold(arena, path_join(arena, scene->site, (*row)->folder));
        if (!scene_find_package(scene, requester->package, (*row)->distribution)
            && !scene_find(scene, folder, name) && strings_add_once(arena, &places, folder))
            LIST_PUSH(arena, &promised,
                      promised_object(loader, *row, path_join(arena, folder, name), requester));
    }
    return promised;
}

struct object *promise_of_platform(struct loader *loader, const struct object *requester,
                                   const char *name)
{
    struct scene *scene = loader->scene;
    unsigned role = scene->platform.musl ? ROLE_MUSLLINUX : ROLE_MANYLINUX;
    if (!(catalog_roles(loader->catalog, name) & role))
        return NULL;
    if (!map_get(&loader->platform_libraries, name))
        map_put(scene->arena, &loader->platform_libraries, name,
                scene_invent(scene, ORIGIN_HOST, name, &requester->binary->facts.architecture));
    return map_get(&loader->platform_libraries, name);
}

bool package_declares(struct scene *scene, struct package *package, const char *distribution)
{
    LIST_EACH (related, scene_related(scene, package))
        LIST_EACH (requirement, &(*related)->distribution->metadata.requirements)
            if (text_equal(requirement->name, distribution))
                return true;
    return false;
}
