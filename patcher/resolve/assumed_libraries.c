#include "patcher/resolve/assumed_libraries.h"

#include "patcher/base/path.h"
#include "patcher/resolve/cache.h"
#include "patcher/resolve/declared.h"
#include "patcher/resolve/stack_major.h"

static const struct file *assumed_file(struct model *model, const struct catalog_library *row,
                                       const char *path, const struct file *requester)
{
    struct files *known =
        map_ensure(model->arena, &resolve_cache(model)->assumed_files, path, sizeof *known);
    LIST_EACH (file, known)
        if ((*file)->assumed == row)
            return *file;
    struct file *file =
        file_invent(FILE_ASSUMED, path, &requester->facts.architecture, model->arena);
    file->assumed = row;
    file->facts.soname = file->name;
    file->schemes = path_inside(model->world->site, path) ? IN_EITHER : 0;
    LIST_PUSH(model->arena, known, file);
    map_add(model->arena, &resolve_cache(model)->assumed_folders, file->folder);
    return file;
}

struct files assumed_libraries_of(struct model *model, const struct file *requester,
                                  const char *name)
{
    const struct world *world = model->world;
    struct arena *arena = model->arena;
    struct files promised = {0};
    if (!world->wheel || !requester->owner || !catalog_knows_library(model->catalog, name))
        return promised;

    struct catalog_rows rows =
        catalog_find(model->catalog, name, stack_major_for(model, requester, name), arena);
    struct strings places = {0};
    LIST_EACH (row, &rows) {
        const char *folder = path_fold(arena, path_join(arena, world->site, (*row)->folder));
        if (((*row)->stack || is_declared(model, requester->owner, (*row)->distribution))
            && !world_find_distribution(world, requester->owner, (*row)->distribution)
            && !view_find(&model->view, folder, name) && strings_add_once(arena, &places, folder))
            LIST_PUSH(arena, &promised,
                      assumed_file(model, *row, path_join(arena, folder, name), requester));
    }
    return promised;
}

bool assumed_libraries_fill_folder(struct model *model, const char *folder)
{
    return map_get(&resolve_cache(model)->assumed_folders, folder) != NULL;
}

const struct file *assumed_from_platform(struct model *model, const struct file *requester,
                                         const char *name)
{
    struct platform platform = view_platform(&model->view);
    unsigned role = platform.musl ? ROLE_MUSLLINUX : ROLE_MANYLINUX;
    /* A plain `linux` tag is what builds for either C library start with. */
    if (!platform.musl && !platform.glibc_minor)
        role |= ROLE_C_LIBRARY;
    if (!(catalog_roles(model->catalog, name) & role))
        return NULL;
    if (!map_get(&resolve_cache(model)->platform_libraries, name))
        map_put(model->arena, &resolve_cache(model)->platform_libraries, name,
                file_invent(FILE_HOST, name, &requester->facts.architecture, model->arena));
    return map_get(&resolve_cache(model)->platform_libraries, name);
}
