#include "patcher/import/roots.h"

#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/import/graph.h"
#include "patcher/import/import_order.h"
#include "patcher/import/modules.h"
#include "patcher/import/observed_roots.h"
#include "patcher/import/preloads.h"
#include "patcher/resolve/traced.h"

struct tally *roots_tally(struct roots *roots, const struct distribution *distribution)
{
    struct tally *tally = id_map_get(&roots->tallies, ID(distribution));
    if (tally)
        return tally;
    tally = id_map_ensure(roots->arena, &roots->tallies, ID(distribution), sizeof *tally);
    for (struct file_cursor it = view_files_owned(&roots->model->view, distribution, NULL);
         file_cursor_next(&it);) {
        bool is_native =
            it.file->facts.kind != OBJECT_OTHER && !model_is_foreign(roots->model, it.file);
        tally->has_modules |= it.file->is_module;
        tally->has_native_module |= is_native && module_is_picked(roots->model, it.file);
        tally->has_native_file |= is_native;
    }
    return tally;
}

bool roots_module_reaches(const struct roots *roots, const struct file *file)
{
    return id_map_get(&roots->reached_by_module, ID(file)) != NULL;
}

/* A plug-in may take symbols from whatever opens it, so only its names count. */
static bool plug_in_fails(struct roots *roots, const struct root *root)
{
    LIST_EACH (dependency, &root->load.dependencies)
        if (dependency_stops_load(roots->model, dependency) && !preload_of(roots, root, dependency))
            return true;
    return false;
}

static void use_context(struct roots *roots, struct root *root,
                        const struct import_sequence *sequence)
{
    root->step = imports_find(sequence, root->file);
    if (root_is_plug_in(root) && root->step)
        root->kind = ROOT_BY_PATH;
    if (root->kind != ROOT_ALONE && (sequence->count || sequence->base || sequence->blind_before)) {
        root->context = simulation_context(&roots->simulations, sequence, root->file);
        root->result = &root->context->result;
    }
    root->fails = root_is_plug_in(root) ? plug_in_fails(roots, root) : root->result->fails;
}

static void try_in_context(struct roots *roots, struct root *root)
{
    use_context(roots, root, imports_around(roots->model, root->file));
    /* No package's import gets there, so a user has to import some other script that does. */
    const struct import_sequence *sequence =
        root->result->fails && root->kind != ROOT_ALONE && !root->step
            ? imports_of_some_user(roots->model, root->file)
            : NULL;
    if (sequence)
        use_context(roots, root, sequence);
}

static struct root *carry_out(struct roots *roots, const struct file *file, enum root_kind kind)
{
    struct load_result *alone = ARENA_NEW(roots->arena, struct load_result);
    launcher_try(&roots->launcher, file, alone);
    struct root *root = ARENA_NEW(roots->arena, struct root);
    *root = (struct root){
        .kind = kind, .file = file, .load = alone->load, .result = alone, .fails = alone->fails};
    if (alone->fails && file_has_import_context(roots->model, file))
        try_in_context(roots, root);
    else if (root_is_plug_in(root))
        root->fails = plug_in_fails(roots, root);
    return root;
}

static bool shows_distribution_in_use(const struct file *file)
{
    return file->facts.kind == OBJECT_LIBRARY && !library_name_is_hashed(file->name);
}

static bool lacks_driver(const struct model *model, const struct root *root)
{
    LIST_EACH (dependency, &root->load.dependencies)
        if (dependency_failed(dependency) && !dependency_is_deferred(dependency)
            && catalog_roles(model->catalog, dependency->name) & ROLE_DRIVER)
            return true;
    return false;
}

static void count_success(struct roots *roots, const struct root *root)
{
    const struct file *file = root->file;
    struct tally *tally = roots_tally(roots, file->owner);
    if (file->is_module && !tally->loading_modules[1])
        tally->loading_modules[tally->loading_modules[0] != NULL] = file;
    tally->module_loads_without_driver |= file->is_module && !lacks_driver(roots->model, root);
    tally->has_run_library |= root->seen && !file->is_module;
    tally->program_loads |= root->kind == ROOT_PROGRAM;
    tally->alternative_loads |= is_alternative(roots->model, file);
}

static void add_root(struct roots *roots, struct root *root)
{
    LIST_PUSH(roots->arena, roots, root);
    if (!roots->too_deep && (root->load.too_deep || root->result->after_repair.too_deep))
        roots->too_deep = root;
    LIST_EACH (loaded, &root->load.loaded) {
        const struct file *file = file_behind_link((*loaded)->file);
        if (!file->owner)
            continue;
        id_map_add(roots->arena, &roots->reached, ID(file));
        if (root_is_pythons(root))
            id_map_add(roots->arena, &roots->reached_by_module, ID(file));
        if (!root->fails && shows_distribution_in_use(file))
            roots_tally(roots, file->owner)->library_loads = true;
    }
}

static void try_from(struct roots *roots, const struct file *file, enum root_kind kind)
{
    if (!roots->too_deep)
        add_root(roots, carry_out(roots, file, kind));
}

static bool is_named_by_python(struct model *model, const struct file *file)
{
    return file_has_import_context(model, file)
        && (imports_find(imports_around(model, file), file) || imports_of_some_user(model, file));
}

/* A library may have been met only from a root that failed for some other reason. */
const struct tally *roots_tally_libraries(struct roots *roots,
                                          const struct distribution *distribution)
{
    struct tally *tally = roots_tally(roots, distribution);
    for (struct file_cursor it = view_files_owned(&roots->model->view, distribution, NULL);
         !tally->libraries_tried && !tally->named_library_loads && file_cursor_next(&it);) {
        if (!shows_distribution_in_use(it.file) || !model_can_try(roots->model, it.file))
            continue;
        bool is_named = is_named_by_python(roots->model, it.file);
        if ((is_named || !tally->library_loads) && !carry_out(roots, it.file, ROOT_ALONE)->fails) {
            tally->library_loads = true;
            tally->named_library_loads = is_named;
        }
    }
    tally->libraries_tried = true;
    return tally;
}

static void add_names(struct map *names, const struct strings *more, struct arena *arena)
{
    LIST_EACH (name, more)
        map_add(arena, names, *name);
}

/* The files that some file names. A wheel is judged alike whichever others are given with it. */
static struct id_map find_needed(struct roots *roots)
{
    const struct view *view = &roots->model->view;
    struct map names = {0};
    for (struct file_cursor it = view_all_files(view); file_cursor_next(&it);) {
        const struct object_facts *facts = view_facts(view, it.file);
        add_names(&names, &facts->needed, roots->arena);
        add_names(&names, &facts->filters, roots->arena);
        add_names(&names, &facts->auxiliaries, roots->arena);
    }
    struct id_map needed = {0};
    for (struct file_cursor it = view_all_files(view); file_cursor_next(&it);)
        if (map_get(&names, it.file->name) || map_get(&names, file_soname(it.file)))
            id_map_add(roots->arena, &needed, ID(file_behind_link(it.file)));
    return needed;
}

static enum root_kind kind_for(struct roots *roots, const struct file *file, bool is_needed)
{
    struct model *model = roots->model;
    if (file->is_named && model->world->host)
        return ROOT_NAMED;
    if (module_is_picked(model, file) || is_loaded_before_modules(model, file))
        return ROOT_MODULE;
    if (file->facts.kind == OBJECT_PROGRAM)
        return ROOT_PROGRAM;
    /* What a wheel puts in the prefix's lib is for programs that bring their own search path. */
    return is_needed || !world_has_in_site(model->world, file)
                || roots_tally(roots, file->owner)->has_modules
             ? ROOT_ALONE
             : ROOT_TOP_LIBRARY;
}

/* A library for another C library would only give a list of that library's names. */
static bool is_worth_trying(struct model *model, const struct file *file)
{
    return world_judges(model->world, file) && model_can_try(model, file)
        && (file->facts.kind == OBJECT_PROGRAM || file->is_named
            || module_misfit(model, file) != MISFIT_C_LIBRARY);
}

static void try_if_unreached(struct roots *roots, const struct file *file)
{
    if (!file->link_to && !id_map_get(&roots->reached, ID(file)))
        try_from(roots, file, ROOT_ALONE);
}

static void try_all(struct roots *roots, const struct id_map *observed)
{
    struct model *model = roots->model;
    bool wants_all = !model->observations || !model->observations->is_all_that_counts;
    struct files subjects = {0};
    for (struct file_cursor it = view_all_files(&model->view); file_cursor_next(&it);)
        if (!id_map_get(observed, ID(it.file)) && (wants_all || traced_opening(model, it.file))
            && is_worth_trying(model, it.file))
            LIST_PUSH(roots->arena, &subjects, it.file);

    struct id_map needed = find_needed(roots);
    LIST_EACH (file, &subjects) {
        enum root_kind kind = kind_for(roots, *file, id_map_get(&needed, ID(*file)) != NULL);
        if (kind != ROOT_ALONE)
            try_from(roots, *file, kind);
    }
    /* The tops go first, so that what they reach is judged with the paths that it inherits. */
    LIST_EACH (file, &subjects)
        if (!id_map_get(&needed, ID(*file)))
            try_if_unreached(roots, *file);
    LIST_EACH (file, &subjects)
        try_if_unreached(roots, *file);
}

void roots_run(struct roots *roots, struct model *model, struct arena *arena)
{
    *roots = (struct roots){.model = model,
                            .arena = arena,
                            .launcher = {.model = model, .arena = arena},
                            .simulations.launcher = &roots->launcher,
                            .plug_ins.launcher = &roots->launcher};
    struct root_list seen = observed_roots(roots);
    struct id_map observed = {0};
    LIST_EACH (root, &seen) {
        id_map_add(arena, &observed, ID((*root)->file));
        add_root(roots, *root);
    }
    try_all(roots, &observed);

    /* A package's own import may bring in the copy that a module cannot use. */
    import_order_find_conflicts(roots);
    LIST_EACH (conflict, &roots->conflicts)
        if (conflict->victim && !conflict->victim->seen && !conflict->victim->context
            && file_has_import_context(model, conflict->victim->file))
            try_in_context(roots, conflict->victim);
    LIST_EACH (root, roots)
        if (((*root)->seen ? root_has_loaded(*root) : !(*root)->fails)
            && (*root)->file->is_module == ((*root)->kind == ROOT_MODULE))
            count_success(roots, *root);
}
