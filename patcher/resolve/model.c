#include "patcher/resolve/model.h"

#include "patcher/base/path.h"

bool model_may_change(const struct model *model, const struct file *file)
{
    file = file_behind_link(file);
    if (file->kind != FILE_TARGET || !world_judges(model->world, file)
        || file->facts.kind == OBJECT_OTHER || id_map_get(&model->refusals, ID(file)))
        return false;
    if (file->target->is_extension && !model->settings->force)
        return false;
    if (!file->target->root)
        return file->schemes || file->facts.kind == OBJECT_PROGRAM
            || model->settings->bundling.is_on;
    return path_inside(file->target->root, file->path)
        || (model->settings->force && target_prefix_holds(file->target, file->path));
}

const struct file *model_interpreter(const struct model *model, const struct file *file)
{
    const char *path = model->world->host && file->target ? file->target->interpreter : NULL;
    const struct file *program = path ? view_find_path(&model->view, path) : NULL;
    return program && program->facts.kind == OBJECT_PROGRAM ? program : NULL;
}

const struct architecture *model_expected_architecture(const struct model *model,
                                                       const struct file *file)
{
    const struct world *world = model->world;
    const struct file *interpreter = model_interpreter(model, file);
    if (interpreter)
        return &interpreter->facts.architecture;
    const struct known_architecture *known =
        world->host ? world->host->architecture : view_platform(&model->view).architecture;
    return known ? &known->elf : NULL;
}

bool model_is_foreign(const struct model *model, const struct file *file)
{
    const struct host *host = model->world->host;
    const struct architecture *own = &file->facts.architecture;
    const struct architecture *expected = model_expected_architecture(model, file);
    if (!expected || architecture_compatible(expected, own))
        return false;
    if (!host || file->is_module)
        return true;
    /* Such as 32-bit code on a 64-bit system that has the 32-bit loader. */
    const char *its_loader = host_loader_path(own, false, model->arena);
    return !its_loader || host->disk->inspect(host->disk, its_loader) != DISK_FILE;
}

bool model_is_spare(const struct model *model, const struct file *file)
{
    if (!model->view.index.aimed_tag || file->is_module || !file->schemes || file->is_bundled)
        return false;
    return view_platform(&model->view).musl ? strings_contain(&file->facts.needed, "libc.so.6")
                                            : file_is_built_for_musl(file);
}

bool model_can_try(const struct model *model, const struct file *file)
{
    return file->kind == FILE_TARGET && file->facts.kind != OBJECT_OTHER
        && (!file->link_to || file->is_module || file->is_named) && !model_is_foreign(model, file)
        && !model_is_spare(model, file);
}
