#include "patcher/bundle/real_loads.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/import/scripts.h"

struct reader {
    const struct trial *trial;
    struct model *model;
    const struct observation *observation;
};

static const char *own(const struct reader *self, const char *path)
{
    return map_get(&self->trial->members, path);
}

/* Otherwise some distribution has installed it. */
static bool is_machines(const struct reader *self, const char *path)
{
    LIST_EACH (target, self->model->world->targets)
        if ((*target)->root && path_inside((*target)->root, path))
            return false;
    return !path_inside(self->trial->prefix, path);
}

static bool is_module(const struct reader *self, const char *path)
{
    LIST_EACH (load, &self->observation->loads)
        if (load->kind == OBSERVED_MODULE && load->end == LOAD_WORKED
            && text_equal(load->name, path))
            return true;
    return false;
}

/* The observer does not see into cffi, so the wheel answers for it if one of its scripts loads. */
static const char *script_behind(const struct reader *self, const struct traced_load *traced)
{
    LIST_EACH (load, &self->observation->loads)
        if (load->kind == OBSERVED_LIBRARY && text_equal(load->name, traced->name)
            && own(self, load->script))
            return own(self, load->script);
    if (!text_starts(path_name(traced->requester), "_cffi_backend."))
        return NULL;
    const struct distribution *owner = self->model->world->wheel->distributions.items[0];
    struct strings scripts = scripts_that_load(self->model, owner);
    LIST_EACH (requirement, &owner->metadata.requirements)
        if (text_equal(requirement->name, "cffi") && scripts.count)
            return scripts.items[0];
    return NULL;
}

static bool was_sought(const struct reader *self, const char *name)
{
    LIST_EACH (load, &self->observation->loads)
        if (load->kind == OBSERVED_FIND && load->end == LOAD_WORKED && own(self, load->script)
            && text_starts(name, arena_printf(self->model->arena, "lib%s.", load->name)))
            return true;
    return false;
}

static struct real_load describe(const struct reader *self, const struct traced_load *traced,
                                 const char *module)
{
    struct real_load load = {.name = traced->name,
                             .found = traced->found,
                             .requester = traced->requester,
                             .is_opened = traced->opened};
    const char *script = traced->opened ? script_behind(self, traced) : NULL;
    if (own(self, traced->requester)) {
        load.asker = ASKED_BY_WHEEL;
        load.requester = own(self, traced->requester);
    } else if (script) {
        load.asker = ASKED_BY_SCRIPT;
        load.requester = script;
        load.module = module;
        load.was_sought = was_sought(self, traced->name);
    }
    return load;
}

bool real_loads_add(struct real_loads *loads, const struct trial *trial, struct model *model)
{
    struct arena *arena = model->arena;
    struct map known = {0};
    LIST_EACH (load, loads)
        if (load->is_opened)
            map_add(arena, &known, load->name);
    bool has_news = false;
    LIST_EACH (observation, &trial->observations) {
        struct reader self = {trial, model, *observation};
        const char *module = NULL;
        LIST_EACH (traced, &(*observation)->trace) {
            if (traced->found && own(&self, traced->found) && is_module(&self, traced->found))
                module = own(&self, traced->found);
            if (!traced->found || !is_machines(&self, traced->found))
                continue;
            struct real_load load = describe(&self, traced, module);
            if (map_add(arena, &loads->seen,
                        arena_printf(arena, "%s\n%s\n%s", load.requester, load.name,
                                     load.module ? load.module : "")))
                LIST_PUSH(arena, loads, load);
            has_news |= load.asker != ASKED_BY_MACHINE && real_load_is_by_name(&load)
                     && !map_get(&known, load.name);
        }
    }
    return has_news;
}
