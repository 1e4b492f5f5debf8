#include "patcher/import/load_result.h"

#include "patcher/resolve/providers.h"
#include "patcher/resolve/unverified_symbols.h"

bool dependency_stops_load(const struct model *model, const struct dependency *dependency)
{
    return !dependency_is_deferred(dependency) && dependency_failed(dependency)
        && !strings_match(&model->settings->excluded, dependency->name)
        && !(catalog_roles(model->catalog, dependency->name) & ROLE_DRIVER);
}

static bool misses_name(const struct model *model, const struct load *load)
{
    LIST_EACH (dependency, &load->dependencies)
        if (dependency_stops_load(model, dependency))
            return true;
    return false;
}

static const struct file *find_provider(void *context, const struct file *requester,
                                        const char *name)
{
    struct model *model = context;
    if (strings_match(&model->settings->excluded, name))
        return NULL;
    struct provider provider = provider_find(model, requester, name);
    return provider.files.count && provider.kind != PROVIDER_AMBIGUOUS ? provider.files.items[0]
                                                                       : NULL;
}

/* `process` holds the load after the repair. */
static void finish(struct load_result *result, struct model *model, struct process *process,
                   bool is_lazy)
{
    struct binding binding;
    binder_bind(&model->binder, &result->after_repair, &binding);
    result->scope = binding.scope;
    LIST_EACH (suspect, &binding) {
        struct unbound certain =
            symbols_certainly_unbound(model, &result->after_repair, suspect, is_lazy);
        if (certain.count)
            LIST_PUSH(process->arena, &result->unbound, certain);
    }
    result->refusal = refusal_find(&model->binder, process, &result->after_repair, &binding);
    result->misses_name_after_repair =
        result->misses_name && misses_name(model, &result->after_repair);
    result->fails = result->misses_name || result->unbound.count || result->refusal.kind;
}

void load_result_open(struct load_result *result, struct model *model, struct process *process,
                      const struct file *library, unsigned mode)
{
    *result = (struct load_result){0};
    size_t before = process_mark(process);
    process_open(process, library, &result->load);
    size_t opened = process_mark(process);
    process_follow_dlopen(process, &result->load);
    process_rollback(process, opened);

    result->after_repair = result->load;
    result->misses_name = misses_name(model, &result->load);
    if (result->misses_name) {
        process_rollback(process, before);
        process->rescue = find_provider;
        process_open(process, library, &result->after_repair);
        process->rescue = NULL;
    }
    finish(result, model, process, mode & OPEN_LAZY);
    if (result->fails || !(mode & OPEN_AND_KEEP))
        process_rollback(process, before);
    else if (mode & OPEN_GLOBAL)
        process_make_global(process, &result->load);
}

void load_result_run(struct load_result *result, struct model *model, const struct file *program,
                     struct arena *arena)
{
    struct process *process = ARENA_NEW(arena, struct process);
    process_start(process, &model->ldso, program, arena);
    *result = (struct load_result){.load = process->startup, .after_repair = process->startup};
    process_follow_dlopen(process, &result->load);
    result->misses_name = misses_name(model, &result->load);
    if (result->misses_name) {
        process = ARENA_NEW(arena, struct process);
        process_start_with_rescue(process, &model->ldso, program, find_provider, arena);
        result->after_repair = process->startup;
    }
    finish(result, model, process, true);
}
