#include "patcher/import/preloads.h"

#include "patcher/import/graph.h"
#include "patcher/import/modules.h"
#include "patcher/resolve/providers.h"
#include "patcher/resolve/traced.h"

const struct dependency *load_find_same(const struct load *load,
                                        const struct dependency *dependency)
{
    LIST_EACH (other, &load->dependencies)
        if (other->name == dependency->name
            && other->requester->file == dependency->requester->file)
            return other;
    return NULL;
}

bool file_has_import_context(struct model *model, const struct file *file)
{
    return file->facts.kind == OBJECT_LIBRARY && world_has_in_site(model->world, file)
        && (!file->is_module || module_is_picked(model, file));
}

/* Code that cannot be followed may load whatever some provider has. */
static enum preload preload_unseen(struct roots *roots, const struct import_sequence *sequence,
                                   size_t position, const struct dependency *dependency)
{
    return imports_are_blind(sequence, position)
                && provider_find(roots->model, dependency->requester->file, dependency->name).kind
             ? PRELOAD_POSSIBLE
             : PRELOAD_NONE;
}

static enum preload preload_in_context(struct roots *roots, const struct root *root,
                                       const struct dependency *dependency)
{
    const struct context *context = root->context;
    const struct dependency *again = load_find_same(&root->result->load, dependency);
    enum preloader preloader = simulation_preloader(context, dependency->name);
    if (!again || !dependency_failed(again))
        return preloader == PRELOADED_BY_PATH && !dependency->loaded ? PRELOAD_POSSIBLE
                                                                     : PRELOAD_BY_MODULE;
    if (again->answer.found)
        return PRELOAD_NONE;
    /* The library is a root too, and that tells why it does not load. */
    if (preloader == PRELOAD_FAILED
        && !(root->step && root->step->likelihood == LIKELIHOOD_CERTAIN))
        return PRELOAD_POSSIBLE;
    return preload_unseen(roots, context->sequence, context->position, dependency);
}

/* A dlopen call comes after the import, and finds whatever that has left in the process. The source
 * is read only if some target has the name. */
static enum preload preload_after_import(struct roots *roots, const struct root *root,
                                         const struct dependency *dependency)
{
    struct model *model = roots->model;
    const struct context *context = root->context;
    if (!context && view_first(&model->view, BY_NAME, dependency->name)
        && file_has_import_context(model, root->file))
        context =
            simulation_context(&roots->simulations, imports_around(model, root->file), root->file);
    if (!context)
        return PRELOAD_NONE;
    enum preloader preloader = simulation_final_preloader(context, dependency->name);
    if (preloader >= PRELOADED_BY_PATH)
        return preloader == PRELOADED_BY_MODULE ? PRELOAD_BY_MODULE : PRELOAD_POSSIBLE;
    return preload_unseen(roots, context->sequence, context->sequence->count, dependency);
}

/* A wheel's helper program gets nothing from an import. But if it fails in a library that the
 * import does load, the wheel can be used, and the fault is the one that its preloading hides. */
static enum preload preload_of_helper(struct roots *roots, const struct root *root,
                                      const struct dependency *dependency)
{
    struct model *model = roots->model;
    const struct file *library = dependency->requester->file;
    if (!model->world->wheel || dependency->answer.found || library->owner != root->file->owner
        || !file_has_import_context(model, library))
        return PRELOAD_NONE;
    const struct context *context =
        simulation_context(&roots->simulations, imports_around(model, library), library);
    return simulation_final_preloader(context, library->name) >= PRELOADED_BY_PATH
                && simulation_final_preloader(context, dependency->name) >= PRELOADED_BY_PATH
             ? PRELOAD_POSSIBLE
             : PRELOAD_NONE;
}

enum preload preload_of(struct roots *roots, const struct root *root,
                        const struct dependency *dependency)
{
    if (root->seen && root->context && !dependency_is_deferred(dependency)) {
        const struct dependency *again = load_find_same(&root->result->load, dependency);
        return dependency_failed(dependency) && !(again && dependency_failed(again))
                 ? PRELOAD_BY_MODULE
                 : PRELOAD_NONE;
    }
    if (!dependency_failed(dependency)
        || traced_failure(roots->model, dependency->requester->file, dependency->name))
        return PRELOAD_NONE;
    if (root->kind == ROOT_PROGRAM)
        return preload_of_helper(roots, root, dependency);
    bool is_plug_in = root_is_plug_in(root);
    if (!dependency_is_deferred(dependency) && !is_plug_in)
        return root->context ? preload_in_context(roots, root, dependency) : PRELOAD_NONE;
    if (dependency->answer.found || !(is_plug_in || root_is_pythons(root)))
        return PRELOAD_NONE;
    /* By the time of a dlopen call, more has been imported than the source shows. */
    if ((is_plug_in || !is_loaded_before_modules(roots->model, root->file))
        && plug_in_is_given(&roots->plug_ins, root->file, dependency->name))
        return PRELOAD_BY_MODULE;
    return is_plug_in ? PRELOAD_NONE : preload_after_import(roots, root, dependency);
}
