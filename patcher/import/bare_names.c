#include "patcher/import/bare_names.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/import/scripts.h"
#include "patcher/ldso/process.h"
#include "patcher/ldso/search.h"

static struct strings linux_names(const struct source_step *step, struct arena *arena)
{
    struct strings names = {0};
    LIST_EACH (name, &step->names) {
        if (step->kind == STEP_FIND && !text_ends(*name, ".dll") && !text_ends(*name, ".dylib"))
            LIST_PUSH(arena, &names, arena_printf(arena, "lib%s.so", *name));
        else if (step->kind == STEP_LOAD && library_name_is_likely(*name))
            LIST_PUSH(arena, &names, *name);
    }
    return names;
}

struct bare_requests bare_requests_of(struct model *model, const struct distribution *distribution)
{
    struct bare_requests requests = {0};
    struct strings paths = scripts_that_load(model, distribution);
    LIST_EACH (path, &paths) {
        const struct python_source *source = &script_at(model, *path)->source;
        const struct source_step *last_by_path = source->items;
        LIST_EACH (step, source)
            last_by_path = step->kind == STEP_LOAD && !step->is_bare ? step : last_by_path;
        LIST_EACH (step, source) {
            struct bare_request request = {
                *path, step,
                .has_fallback = last_by_path > step && (step->guarded || step->kind == STEP_FIND)};
            if (step->kind != STEP_IMPORT && step->is_bare
                && (request.names = linux_names(step, model->arena)).count)
                LIST_PUSH(model->arena, &requests, request);
        }
    }
    return requests;
}

static bool has_version_of(const struct strings *names, const char *stem)
{
    LIST_EACH (name, names)
        if (text_starts(*name, stem))
            return true;
    return false;
}

bool bare_name_is_found(struct model *model, const struct target *target, const char *name,
                        bool under_any_version)
{
    struct arena *arena = model->arena;
    const struct host *host = model->world->host;
    struct file unknown = {.target = target, .folder = "/"};
    const struct architecture *machine = model_expected_architecture(model, &unknown);
    if (!machine)
        return true;
    unknown.facts.architecture = *machine;
    const struct file *python = model_interpreter(model, &unknown);
    const char *real = python ? host->disk->resolve(host->disk, python->path, arena) : NULL;
    struct loaded caller = {.file = real ? python : &unknown,
                            .origin = real ? path_folder(arena, real) : "/"};
    bool musl = real ? process_would_use_musl(&model->ldso, python) : !host->glibc_minor;
    if (search_run(&model->ldso, &(struct query){.name = name,
                                                 .requester = &caller,
                                                 .program = &caller,
                                                 .opened = true,
                                                 .musl = musl})
            .found)
        return true;
    if (!under_any_version)
        return false;
    /* find_library asks ldconfig, and where there is none it looks in the loader's folders. */
    struct strings folders =
        musl ? host_default_folders(host, machine, true, arena) : (struct strings){0};
    LIST_EACH (folder, &folders) {
        struct strings names = host->disk->list(host->disk, *folder, arena);
        if (has_version_of(&names, name))
            return true;
    }
    return has_version_of(&host->cache.names, name);
}
