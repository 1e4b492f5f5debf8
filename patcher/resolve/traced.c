#include "patcher/resolve/traced.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/resolve/cache.h"

struct traced_file {
    LIST_OF(const struct traced_load *);
    bool was_loaded, failed_to_bind;
};

struct trace_index {
    struct map files; /* by path */
    struct map wanted_stems;
};

static struct traced_file *file_at(struct model *model, const char *path)
{
    return map_ensure(model->arena, &resolve_cache(model)->trace_index->files, path,
                      sizeof(struct traced_file));
}

static const struct trace_index *index_of(struct model *model)
{
    if (resolve_cache(model)->trace_index)
        return resolve_cache(model)->trace_index;
    resolve_cache(model)->trace_index = ARENA_NEW(model->arena, struct trace_index);
    if (!model->trace)
        return resolve_cache(model)->trace_index;
    LIST_EACH (load, model->trace) {
        struct traced_file *requester = file_at(model, load->requester);
        LIST_PUSH(model->arena, requester, load);
        if (load->found)
            file_at(model, load->found)->was_loaded = true;
        else
            map_add(model->arena, &resolve_cache(model)->trace_index->wanted_stems,
                    library_name_stem(model->arena, load->name));
    }
    LIST_EACH (error, &model->trace->errors)
        file_at(model, error->file)->failed_to_bind = true;
    return resolve_cache(model)->trace_index;
}

static const struct traced_file *seen_of(struct model *model, const struct file *file)
{
    static const struct traced_file nothing;
    const struct traced_file *seen =
        model->trace && file->disk_path ? map_get(&index_of(model)->files, file->disk_path) : NULL;
    return seen ? seen : &nothing;
}

const struct traced_load *traced_failure(struct model *model, const struct file *requester,
                                         const char *name)
{
    const struct traced_file *seen = seen_of(model, requester);
    LIST_EACH (load, seen)
        if (!(*load)->found && !(*load)->loaded_later && text_equal((*load)->name, name))
            return *load;
    return NULL;
}

static bool is_installed(const struct model *model, const char *name)
{
    return !strchr(name, '/')
        && (view_first(&model->view, BY_NAME, name) || view_first(&model->view, BY_SONAME, name));
}

/* Working programs try names that are not there. A failure is to blame if the program said so, if
 * the library is installed after all, or if the program stopped there without a word. */
bool traced_failure_is_fatal(struct model *model, const struct traced_load *load)
{
    const struct trace *trace = model->trace;
    return load && trace->status && !load->found && !load->loaded_later
        && (strstr(trace->last_output, load->name) || is_installed(model, load->name)
            || (load->is_last_failure && !*trace->last_output));
}

bool traced_success(struct model *model, const struct file *file)
{
    const struct traced_file *seen = seen_of(model, file);
    LIST_EACH (load, seen)
        if (!(*load)->found && !(*load)->opened)
            return false;
    return seen->was_loaded && !seen->failed_to_bind && !model->trace->status;
}

bool traced_wants(struct model *model, const char *name)
{
    return model->trace
        && map_get(&index_of(model)->wanted_stems, library_name_stem(model->arena, name));
}

void traced_add_calls(struct model *model, const struct file *file, struct dlopen_calls *calls)
{
    const struct traced_file *seen = seen_of(model, file);
    LIST_EACH (item, seen) {
        const struct traced_load *load = *item;
        if (!load->opened || strchr(load->name, '/'))
            continue;
        bool is_fatal = traced_failure_is_fatal(model, load);
        bool is_known = false;
        LIST_EACH (call, calls) {
            if (strings_contain(&call->names, load->name)) {
                call->optional &= !is_fatal;
                is_known = true;
            }
        }
        struct dlopen_call call = {.optional = !is_fatal};
        LIST_PUSH(model->arena, &call.names, load->name);
        if (!is_known)
            LIST_PUSH(model->arena, calls, call);
    }
}
