#include "patcher/check/attempt.h"

#include "patcher/check/certainty.h"
#include "patcher/check/providers.h"

bool dependency_stops_load(const struct model *model, const struct dependency *dependency)
{
    return !dependency_is_deferred(dependency) && dependency_failed(dependency)
        && !strings_match(&model->rules->excluded, dependency->name)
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
    if (strings_match(&model->rules->excluded, name))
        return NULL;
    struct provider provider = provider_find(model, requester, name);
    return provider.files.count && provider.kind != PROVIDER_AMBIGUOUS ? provider.files.items[0]
                                                                       : NULL;
}

/* `process` holds the hopeful load. */
static void finish(struct attempt *attempt, struct model *model, struct process *process,
                   bool is_lazy)
{
    struct binding binding;
    binder_bind(&model->binder, &attempt->hopeful, &binding);
    attempt->scope = binding.scope;
    LIST_EACH (suspect, &binding) {
        struct unbound certain = certainty_filter(model, &attempt->hopeful, suspect, is_lazy);
        if (certain.count)
            LIST_PUSH(process->arena, &attempt->unbound, certain);
    }
    attempt->refusal = refusal_find(&model->binder, process, &attempt->hopeful, &binding);
    attempt->hopeful_misses_name = attempt->misses_name && misses_name(model, &attempt->hopeful);
    attempt->fails = attempt->misses_name || attempt->unbound.count || attempt->refusal.kind;
}

void attempt_open(struct attempt *attempt, struct model *model, struct process *process,
                  const struct file *library, unsigned mode)
{
    *attempt = (struct attempt){0};
    size_t before = process_mark(process);
    process_open(process, library, &attempt->load);
    size_t opened = process_mark(process);
    process_follow_dlopen(process, &attempt->load);
    process_rollback(process, opened);

    attempt->hopeful = attempt->load;
    attempt->misses_name = misses_name(model, &attempt->load);
    if (attempt->misses_name) {
        process_rollback(process, before);
        process->rescue = find_provider;
        process_open(process, library, &attempt->hopeful);
        process->rescue = NULL;
    }
    finish(attempt, model, process, mode & OPEN_LAZY);
    if (attempt->fails || !(mode & OPEN_AND_KEEP))
        process_rollback(process, before);
    else if (mode & OPEN_GLOBAL || library->facts.is_global)
        process_make_global(process, &attempt->load);
}

void attempt_run(struct attempt *attempt, struct model *model, const struct file *program,
                 struct arena *arena)
{
    struct process *process = ARENA_NEW(arena, struct process);
    process_start(process, &model->ldso, program, arena);
    *attempt = (struct attempt){.load = process->startup, .hopeful = process->startup};
    process_follow_dlopen(process, &attempt->load);
    attempt->misses_name = misses_name(model, &attempt->load);
    if (attempt->misses_name) {
        process = ARENA_NEW(arena, struct process);
        process_start_with_rescue(process, &model->ldso, program, find_provider, arena);
        attempt->hopeful = process->startup;
    }
    finish(attempt, model, process, true);
}
