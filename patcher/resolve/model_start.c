#include "patcher/resolve/model_start.h"

#include "patcher/resolve/assumed_libraries.h"
#include "patcher/resolve/dlopen_calls.h"

static const struct dlopen_calls *hook_dlopen_calls(void *context, const struct file *file)
{
    return dlopen_calls_of(context, file);
}

static const struct file *hook_assumed_in(void *context, const struct file *requester,
                                          const char *folder, const char *name)
{
    struct files promised = assumed_libraries_of(context, requester, name);
    LIST_EACH (file, &promised)
        if (strcmp((*file)->folder, folder) == 0)
            return *file;
    return NULL;
}

static const struct file *hook_assumed_by_platform(void *context, const struct file *requester,
                                                   const char *name)
{
    return assumed_from_platform(context, requester, name);
}

void model_start(struct model *model, const struct world *world, const struct settings *settings,
                 struct callers *callers)
{
    static const struct ldso_hooks hooks = {hook_dlopen_calls, hook_assumed_in,
                                            hook_assumed_by_platform, NULL};
    struct arena *arena = world->arena;
    *model = (struct model){.world = world,
                            .catalog = callers->catalog,
                            .settings = settings,
                            .callers = callers,
                            .arena = arena,
                            .view = {.world = world, .arena = arena},
                            .ldso = {.view = &model->view,
                                     .host = world->host,
                                     .hooks = &hooks,
                                     .context = model,
                                     .arena = arena},
                            .requirements = {.world = world, .arena = arena},
                            .package_facts = package_facts_load(arena),
                            .symbols = {.arena = arena},
                            .binder = {.tables = &model->symbols}};
}

void model_release(struct model *model)
{
    symbol_tables_release(&model->symbols);
}
