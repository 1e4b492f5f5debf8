#include "patcher/check/promises.h"

#include "patcher/base/path.h"
#include "patcher/check/declared.h"
#include "patcher/check/stack_major.h"

static const struct file *promised_file(struct model *model, const struct catalog_library *row,
                                        const char *path, const struct file *requester)
{
    struct files *known = map_ensure(model->arena, &model->promises, path, sizeof *known);
    LIST_EACH (file, known)
        if ((*file)->promise == row)
            return *file;
    struct file *file =
        file_invent(FILE_PROMISED, path, &requester->facts.architecture, model->arena);
    file->promise = row;
    file->facts.soname = file->name;
    file->schemes = path_inside(model->world->site, path) ? IN_EITHER : 0;
    LIST_PUSH(model->arena, known, file);
    map_add(model->arena, &model->promised_folders, file->folder);
    return file;
}

struct files promises_of(struct model *model, const struct file *requester, const char *name)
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
                      promised_file(model, *row, path_join(arena, folder, name), requester));
    }
    return promised;
}

bool promises_fill_folder(const struct model *model, const char *folder)
{
    return map_get(&model->promised_folders, folder) != NULL;
}

const struct file *promise_of_platform(struct model *model, const struct file *requester,
                                       const char *name)
{
    struct platform platform = view_platform(&model->view);
    unsigned role = platform.musl ? ROLE_MUSLLINUX : ROLE_MANYLINUX;
    /* A plain `linux` tag is what builds for either C library start with. */
    if (!platform.musl && !platform.glibc_minor)
        role |= ROLE_C_LIBRARY;
    if (!(catalog_roles(model->catalog, name) & role))
        return NULL;
    if (!map_get(&model->platform_libraries, name))
        map_put(model->arena, &model->platform_libraries, name,
                file_invent(FILE_HOST, name, &requester->facts.architecture, model->arena));
    return map_get(&model->platform_libraries, name);
}
