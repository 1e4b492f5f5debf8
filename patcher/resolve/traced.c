#include "patcher/resolve/traced.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/resolve/cache.h"

struct traced_file {
    LIST_OF(const struct traced_load *);
    bool was_loaded; /* by a traced command that worked */
    bool was_opened; /* by its path */
    bool failed_to_bind;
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

static void add_trace(struct model *model, const struct trace *trace)
{
    LIST_EACH (load, trace) {
        /* Many imports load the same files again, and reading knows what those link. */
        struct traced_file *requester = file_at(model, load->requester);
        bool is_by_path = strchr(load->name, '/');
        if (!load->found || !trace->is_of_import || (load->opened && !is_by_path))
            LIST_PUSH(model->arena, requester, load);
        if (load->found && load->opened && is_by_path)
            file_at(model, load->found)->was_opened = true;
        if (load->found)
            file_at(model, load->found)->was_loaded |= !trace->status && !trace->is_of_import;
        else if (!trace->is_of_import || trace->status)
            map_add(model->arena, &resolve_cache(model)->trace_index->wanted_stems,
                    library_name_stem(model->arena, load->name));
    }
    LIST_EACH (error, &trace->errors)
        file_at(model, error->file)->failed_to_bind = true;
}

static const struct trace_index *index_of(struct model *model)
{
    if (resolve_cache(model)->trace_index)
        return resolve_cache(model)->trace_index;
    resolve_cache(model)->trace_index = ARENA_NEW(model->arena, struct trace_index);
    LIST_EACH (trace, &model->traces)
        add_trace(model, *trace);
    return resolve_cache(model)->trace_index;
}

static const struct traced_file *seen_of(struct model *model, const struct file *file)
{
    static const struct traced_file nothing;
    const struct traced_file *seen = model->traces.count && file->disk_path
                                       ? map_get(&index_of(model)->files, file->disk_path)
                                       : NULL;
    return seen ? seen : &nothing;
}

const struct traced_load *traced_failure(struct model *model, const struct file *requester,
                                         const char *name)
{
    const struct traced_file *seen = seen_of(model, requester);
    const struct traced_load *failure = NULL;
    LIST_EACH (load, seen)
        if (!(*load)->found && !(*load)->loaded_later && text_equal((*load)->name, name)
            && !(failure && failure->trace->status))
            failure = *load;
    return failure;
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
    const struct trace *trace = load ? load->trace : NULL;
    return load && trace->status && !load->found && !load->loaded_later
        && (strstr(trace->last_output, load->name)
            || (is_installed(model, load->name) && (load->opened || !trace->is_of_import))
            || (load->is_last_failure && !*trace->last_output));
}

bool traced_success(struct model *model, const struct file *file)
{
    const struct traced_file *seen = seen_of(model, file);
    LIST_EACH (load, seen)
        if (!(*load)->found && !(*load)->opened)
            return false;
    return seen->was_loaded && !seen->failed_to_bind;
}

bool traced_opening(struct model *model, const struct file *file)
{
    return seen_of(model, file)->was_opened;
}

bool traced_wants(struct model *model, const char *name)
{
    return model->traces.count
        && map_get(&index_of(model)->wanted_stems, library_name_stem(model->arena, name));
}

void traced_add_calls(struct model *model, const struct file *file, struct dlopen_calls *calls)
{
    const struct traced_file *seen = seen_of(model, file);
    LIST_EACH (item, seen) {
        const struct traced_load *load = *item;
        if (!load->opened || strchr(load->name, '/') || file_opens_for_python(model, file))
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

bool file_opens_for_python(struct model *model, const struct file *file)
{
    return catalog_roles(model->catalog,
                         arena_substring(model->arena, file->name, strcspn(file->name, ".")))
         & ROLE_OPENS_FOR_PYTHON;
}
