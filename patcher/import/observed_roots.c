#include "patcher/import/observed_roots.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"

const struct file *observed_file(struct model *model, const struct observed_load *load)
{
    if (load->kind == OBSERVED_FIND || !strchr(load->name, '/'))
        return NULL;
    const struct file *file = view_find_path(&model->view, load->name);
    return file && file->facts.kind == OBJECT_LIBRARY ? file : NULL;
}

bool file_is_of_import(const struct file *file, const char *name)
{
    size_t length = strcspn(name, ".");
    if (!strncmp(file->listed_name, name, length) && strchr("./", file->listed_name[length]))
        return true;
    LIST_EACH (top, &file->owner->tops)
        if (strlen(*top) == length && !strncmp(*top, name, length))
            return true;
    return false;
}

static const struct import_sequence *sequence_of(struct model *model,
                                                 const struct observation *observation)
{
    struct import_sequence *sequence = ARENA_NEW(model->arena, struct import_sequence);
    sequence->is_observed = true;
    LIST_EACH (load, &observation->loads) {
        struct import_step *step = ARENA_NEW(model->arena, struct import_step);
        *step = (struct import_step){.file = observed_file(model, load),
                                     .likelihood = LIKELIHOOD_CERTAIN,
                                     .by_path = load->kind == OBSERVED_LIBRARY,
                                     .is_global = load->is_global,
                                     .is_lazy = load->is_lazy};
        if (step->file && !model_is_foreign(model, step->file))
            LIST_PUSH(model->arena, sequence, step);
    }
    return sequence;
}

static struct root *make_root(struct roots *roots, const struct file *file, struct sighting seen)
{
    struct root *root = ARENA_NEW(roots->arena, struct root);
    struct load_result *alone = ARENA_NEW(roots->arena, struct load_result);
    struct sighting *kept = ARENA_NEW(roots->arena, struct sighting);
    *kept = seen;
    launcher_try(&roots->launcher, file, alone);
    *root = (struct root){.kind = file->is_module ? ROOT_MODULE : ROOT_BY_PATH,
                          .file = file,
                          .load = alone->load,
                          .result = alone,
                          .seen = kept};
    return root;
}

static void add_roots_of(struct root_list *list, struct roots *roots,
                         const struct observation *observation, struct id_map *loaded)
{
    struct model *model = roots->model;
    const struct import_sequence *sequence = NULL;
    /* A package may try again, after it has loaded what was lacking. */
    struct id_map last = {0};
    LIST_EACH (load, &observation->loads)
        id_map_put(roots->arena, &last, ID(observed_file(model, load)), load);
    LIST_EACH (load, &observation->loads) {
        const struct file *file = observed_file(model, load);
        if (!file || id_map_get(&last, ID(file)) != load || !world_judges(model->world, file)
            || model_is_foreign(model, file)
            || (load->end == LOAD_WORKED && !id_map_add(roots->arena, loaded, ID(file))))
            continue;
        struct root *root = make_root(
            roots, file,
            (struct sighting){observation, load, &observation->imports.items[load->turn]});
        LIST_PUSH(roots->arena, list, root);
        if (load->end != LOAD_REFUSED)
            continue;
        sequence = sequence ? sequence : sequence_of(model, observation);
        root->context = simulation_context(&roots->simulations, sequence, file);
        root->result = &root->context->result;
        root->fails = root->result->fails;
    }
}

struct root_list observed_roots(struct roots *roots)
{
    struct root_list list = {0};
    struct id_map loaded = {0};
    if (roots->model->observations)
        LIST_EACH (observation, roots->model->observations)
            add_roots_of(&list, roots, *observation, &loaded);
    return list;
}
