#include "patcher/import/scripts.h"

#include "patcher/import/cache.h"
#include "patcher/world/loading_scripts.h"

const struct script *script_at(struct model *model, const char *path)
{
    struct import_cache *cache = import_cache(model);
    struct script *script = map_get(&cache->scripts, path);
    if (script)
        return script;
    const struct world *world = model->world;
    path = arena_string(model->arena, path);
    script = map_ensure(model->arena, &cache->scripts, path, sizeof *script);
    if (!cache->loading_calls.count)
        cache->loading_calls = loading_calls_load(model->arena);
    struct buffer text = {0};
    script->exists = world->operations->read_text(world, path, SOURCE_SIZE_LIMIT, &text);
    if (script->exists)
        python_source_read(&script->source, buffer_slice(&text), &cache->loading_calls,
                           model->arena);
    buffer_release(&text);
    if (!script->exists && world->host
        && world->host->disk->inspect(world->host->disk, path) == DISK_FILE) {
        script->exists = script->is_unread = true;
        LIST_PUSH(model->arena, &cache->unread_scripts, path);
    }
    LIST_EACH (step, &script->source)
        if (step->kind == STEP_LOAD && step->deferred)
            map_add(model->arena, &script->loading_functions, step->function);
    return script;
}

bool imports_have_source(struct model *model, const char *path)
{
    return script_at(model, arena_printf(model->arena, "%s.py", path))->exists;
}

struct strings scripts_unread(struct model *model)
{
    return import_cache(model)->unread_scripts;
}

struct strings scripts_that_load(struct model *model, const struct distribution *distribution)
{
    const struct world *world = model->world;
    if (distribution->target->root)
        return distribution->loading_scripts;
    struct strings all = world->operations->list_scripts(world, distribution);
    struct strings loading = {0};
    struct buffer text = {0};
    LIST_EACH (path, &all) {
        buffer_truncate(&text, 0);
        if (world->operations->read_text(world, *path, SOURCE_SIZE_LIMIT, &text)
            && script_may_load(buffer_text(&text)))
            LIST_PUSH(model->arena, &loading, *path);
    }
    buffer_release(&text);
    return loading;
}
