#include "patcher/import/modules.h"

#include "patcher/base/text.h"
#include "patcher/import/cache.h"
#include "patcher/ldso/process.h"

enum c_library { C_LIBRARY_UNKNOWN, C_LIBRARY_GLIBC, C_LIBRARY_MUSL };

static const struct file *interpreter_of(const struct model *model, const struct target *target)
{
    return model_interpreter(model, &(struct file){.target = target});
}

static enum c_library c_library_of(const struct model *model, const struct target *target)
{
    const struct world *world = model->world;
    const struct file *interpreter = interpreter_of(model, target);
    if (interpreter)
        return process_would_use_musl(&model->ldso, interpreter) ? C_LIBRARY_MUSL : C_LIBRARY_GLIBC;
    if (world->host && target->type == TARGET_SITE)
        return world->host->has_musl && !world->host->glibc_minor ? C_LIBRARY_MUSL
                                                                  : C_LIBRARY_GLIBC;
    struct platform platform = view_platform(&model->view);
    if (platform.musl)
        return C_LIBRARY_MUSL;
    return platform.glibc_minor ? C_LIBRARY_GLIBC : C_LIBRARY_UNKNOWN;
}

const char *module_python_of(const struct model *model, const struct target *target)
{
    const struct strings *of_wheel = &model->world->python_folders;
    if (model->world->wheel)
        return of_wheel->count == 1 ? of_wheel->items[0] : NULL;
    return target->python_folder && strchr(target->python_folder, '.') ? target->python_folder
                                                                       : NULL;
}

static bool is_picked(const struct module_name *name, const char *python, const char *machine,
                      enum c_library c_library)
{
    return (c_library != C_LIBRARY_MUSL && module_name_is_picked(name, python, machine, false))
        || (c_library != C_LIBRARY_GLIBC && module_name_is_picked(name, python, machine, true));
}

enum misfit module_name_misfit(struct model *model, const struct target *target,
                               const struct module_name *spelt)
{
    struct module_name *name = &(struct module_name){0};
    *name = *spelt;
    name->debug &= !wheel_is_for_debug_build(&target->wheel);
    const struct architecture *expected =
        model_expected_architecture(model, &(struct file){.target = target});
    const struct known_architecture *known = expected ? architecture_find(expected) : NULL;
    enum c_library c_library = c_library_of(model, target);
    if (name->system == MODULE_WINDOWS || name->system == MODULE_MACOS
        || name->system == MODULE_OTHER_SYSTEM)
        return MISFIT_SYSTEM;
    if (!is_picked(name, name->python_folder, NULL, c_library)
        && is_picked(name, name->python_folder, NULL, C_LIBRARY_UNKNOWN))
        return MISFIT_C_LIBRARY;
    const char *python = module_python_of(model, target);
    if (python && !is_picked(name, python, NULL, c_library))
        return MISFIT_PYTHON;
    return !python || is_picked(name, python, known ? known->name : NULL, c_library)
             ? MISFIT_NONE
             : MISFIT_MACHINE;
}

enum misfit module_misfit(struct model *model, const struct file *file)
{
    enum misfit *known = id_map_get(&import_cache(model)->misfits, ID(file));
    if (known)
        return *known;
    known = id_map_ensure(model->arena, &import_cache(model)->misfits, ID(file), sizeof *known);
    struct module_name name;
    if (module_name_parse(&name, file->name, model->arena))
        *known = module_name_misfit(model, file->target, &name);
    const char *python = module_python_of(model, file->target);
    if (!*known && file->has_only_export_hook && python && !python_takes_export_hook(python))
        *known = MISFIT_PYTHON;
    if (!*known && file_is_built_for_musl(file)
        && c_library_of(model, file->target) == C_LIBRARY_GLIBC)
        *known = MISFIT_C_LIBRARY;
    return *known;
}

bool module_is_picked(struct model *model, const struct file *file)
{
    return file->is_module && !module_misfit(model, file);
}

static unsigned rank_of(const struct file *module, struct arena *arena)
{
    struct module_name name;
    return module_name_parse(&name, module->name, arena) ? module_name_rank(&name) : 0;
}

const struct file *module_picked_at(struct model *model, const char *path)
{
    const struct file *best = NULL;
    for (struct file_cursor it = view_files(&model->view, BY_MODULE, path); file_cursor_next(&it);)
        if (module_is_picked(model, it.file) && !model_is_foreign(model, it.file)
            && (!best || rank_of(it.file, model->arena) > rank_of(best, model->arena)))
            best = it.file;
    return best;
}
