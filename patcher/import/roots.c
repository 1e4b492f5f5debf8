#include "patcher/import/roots.h"

#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/import/builds.h"
#include "patcher/import/import_order.h"
#include "patcher/import/modules.h"
#include "patcher/resolve/traced.h"

static bool is_loaded_before_modules(const struct model *model, const struct file *file)
{
    return catalog_roles(model->catalog, file->name) & ROLE_ENTRY_POINT;
}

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

static bool is_plug_in(const struct root *root)
{
    return root->kind == ROOT_TOP_LIBRARY || root->kind == ROOT_ALONE;
}

const struct dependency *load_find_same(const struct load *load,
                                        const struct dependency *dependency)
{
    LIST_EACH (other, &load->dependencies)
        if (other->name == dependency->name
            && other->requester->file == dependency->requester->file)
            return other;
    return NULL;
}

static enum excuse excuse_in_context(const struct root *root, const struct dependency *dependency)
{
    const struct dependency *again = load_find_same(&root->result->load, dependency);
    enum arrival arrival = simulation_arrival(root->context, dependency->name);
    /* The library's own root then tells why it does not load. */
    if (again && dependency_failed(again))
        return arrival == ARRIVAL_TRIED_BY_PATH && !again->answer.found
                    && root->necessity < NECESSITY_CERTAIN
                 ? EXCUSE_BY_PATH
                 : EXCUSE_NONE;
    return arrival == ARRIVAL_BY_PATH && !dependency->loaded ? EXCUSE_BY_PATH : EXCUSE_LOADED_FIRST;
}

static bool has_context(const struct roots *roots, const struct root *root)
{
    return root->file->facts.kind == OBJECT_LIBRARY
        && world_has_in_site(roots->model->world, root->file)
        && (!root->file->is_module || module_is_picked(roots->model, root->file));
}

/* A dlopen call comes after the import, and finds whatever that has left in the process. The source
 * is read only if some target has the name. */
static enum excuse excuse_after_import(struct roots *roots, const struct root *root,
                                       const char *name)
{
    struct model *model = roots->model;
    const struct context *context = root->context;
    if (!context && view_first(&model->view, BY_NAME, name) && has_context(roots, root))
        context =
            simulation_context(&roots->simulations, imports_around(model, root->file), root->file);
    enum arrival arrival = context ? simulation_final_arrival(context, name) : ARRIVAL_NONE;
    return arrival == ARRIVAL_WITH_MODULE ? EXCUSE_LOADED_FIRST
         : arrival == ARRIVAL_BY_PATH     ? EXCUSE_BY_PATH
                                          : EXCUSE_NONE;
}

/* A package's helper program gets nothing from an import. But if it fails in a library that the
 * import does load, the package can be used, and the fault is the one that its preloading hides. */
static enum excuse excuse_helper_program(struct roots *roots, const struct dependency *dependency)
{
    const struct file *library = dependency->requester->file;
    if (dependency->answer.found || library->facts.kind != OBJECT_LIBRARY || !library->owner
        || !world_has_in_site(roots->model->world, library))
        return EXCUSE_NONE;
    const struct context *context =
        simulation_context(&roots->simulations, imports_around(roots->model, library), library);
    return context && simulation_final_arrival(context, library->name) >= ARRIVAL_BY_PATH
                && simulation_final_arrival(context, dependency->name) >= ARRIVAL_BY_PATH
             ? EXCUSE_BY_PATH
             : EXCUSE_NONE;
}

enum excuse roots_excuse(struct roots *roots, const struct root *root,
                         const struct dependency *dependency)
{
    if (!dependency_failed(dependency)
        || traced_failure(roots->model, dependency->requester->file, dependency->name))
        return EXCUSE_NONE;
    if (root->kind == ROOT_PROGRAM)
        return root->file->owner == dependency->requester->file->owner
                 ? excuse_helper_program(roots, dependency)
                 : EXCUSE_NONE;
    bool is_late = dependency_is_deferred(dependency);
    if (!is_late && !is_plug_in(root))
        return root->context ? excuse_in_context(root, dependency) : EXCUSE_NONE;
    if (dependency->answer.found || !(is_plug_in(root) || root_is_pythons(root)))
        return EXCUSE_NONE;
    /* By the time of a dlopen call, more has been imported than the source shows. */
    if ((is_plug_in(root) || !is_loaded_before_modules(roots->model, root->file))
        && plug_in_is_given(&roots->plug_ins, root->file, dependency->name))
        return EXCUSE_LOADED_FIRST;
    return is_plug_in(root) ? EXCUSE_NONE : excuse_after_import(roots, root, dependency->name);
}

/* A plug-in may take symbols from whatever opens it, so only its names count. */
static bool plug_in_fails(struct roots *roots, const struct root *root)
{
    LIST_EACH (dependency, &root->load.dependencies)
        if (dependency_stops_load(roots->model, dependency)
            && !roots_excuse(roots, root, dependency))
            return true;
    return false;
}

static void use_context(struct roots *roots, struct root *root,
                        const struct import_sequence *sequence)
{
    const struct file *file = root->file;
    if (is_plug_in(root) && imports_find(sequence, file))
        root->kind = ROOT_BY_PATH;

    const struct context *context =
        root->kind == ROOT_ALONE ? NULL : simulation_context(&roots->simulations, sequence, file);
    root->necessity = imports_necessity(roots->model, file);
    if (context) {
        root->context = context;
        root->result = &context->result;
    }
    root->fails = is_plug_in(root) ? plug_in_fails(roots, root) : root->result->fails;
}

static void try_in_context(struct roots *roots, struct root *root)
{
    roots_tally(roots, root->file->owner)->source_was_read = true;
    const struct import_sequence *sequence = imports_around(roots->model, root->file);
    use_context(roots, root, sequence);
    /* No package's import gets there, so a user has to import some other script that does. */
    if (root->result->fails && root->kind != ROOT_ALONE && !imports_find(sequence, root->file)
        && (sequence = imports_of_some_user(roots->model, root->file)))
        use_context(roots, root, sequence);
}

static struct root *carry_out(struct roots *roots, const struct file *file, enum root_kind kind)
{
    struct load_result *alone = ARENA_NEW(roots->arena, struct load_result);
    launcher_try(&roots->launcher, file, alone);
    struct root *root = ARENA_NEW(roots->arena, struct root);
    *root = (struct root){
        .kind = kind, .file = file, .load = alone->load, .result = alone, .fails = alone->fails};
    if (alone->fails && has_context(roots, root))
        try_in_context(roots, root);
    else if (is_plug_in(root))
        root->fails = plug_in_fails(roots, root);
    return root;
}

static bool shows_distribution_in_use(const struct file *file)
{
    return file->facts.kind == OBJECT_LIBRARY && !library_name_is_hashed(file->name);
}

static void try_from(struct roots *roots, const struct file *file, enum root_kind kind)
{
    struct root *root = carry_out(roots, file, kind);
    LIST_PUSH(roots->arena, roots, root);
    LIST_EACH (loaded, &root->load.loaded) {
        file = file_behind_link((*loaded)->file);
        if (!file->owner)
            continue;
        id_map_add(roots->arena, &roots->reached, ID(file));
        if (root_is_pythons(root))
            id_map_add(roots->arena, &roots->reached_by_module, ID(file));
        if (!root->fails && shows_distribution_in_use(file))
            roots_tally(roots, file->owner)->has_loading_library = true;
    }
}

/* A library may have been met only from a root that failed for some other reason. */
static void look_for_loading_library(struct roots *roots, const struct distribution *distribution)
{
    struct tally *tally = roots_tally(roots, distribution);
    if (tally->libraries_tried)
        return;
    tally->libraries_tried = true;
    for (struct file_cursor it = view_files_owned(&roots->model->view, distribution, NULL);
         !tally->has_loading_library && file_cursor_next(&it);)
        if (shows_distribution_in_use(it.file) && model_can_try(roots->model, it.file))
            tally->has_loading_library = !carry_out(roots, it.file, ROOT_ALONE)->fails;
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

static void try_all(struct roots *roots)
{
    struct files subjects = {0};
    for (struct file_cursor it = view_all_files(&roots->model->view); file_cursor_next(&it);)
        if (is_worth_trying(roots->model, it.file))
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

static void count(struct roots *roots, const struct root *root)
{
    struct tally *tally = roots_tally(roots, root->file->owner);
    struct count *counts[ROOT_ALONE + 1] = {[ROOT_MODULE] = &tally->modules,
                                            [ROOT_BY_PATH] = &tally->by_path,
                                            [ROOT_PROGRAM] = &tally->programs};
    if (counts[root->kind] && (!root->build_of || root->build_of == root)) {
        counts[root->kind]->tried++;
        counts[root->kind]->failed += root->fails && !root->has_working_build;
    }
    if (root->kind == ROOT_TOP_LIBRARY && root->fails)
        look_for_loading_library(roots, root->file->owner);
}

void roots_run(struct roots *roots, struct model *model, struct arena *arena)
{
    *roots = (struct roots){.model = model,
                            .arena = arena,
                            .launcher = {.model = model, .arena = arena},
                            .simulations.launcher = &roots->launcher,
                            .plug_ins.launcher = &roots->launcher};
    try_all(roots);

    /* Where the source was read, the libraries that it loads without trouble count too. */
    LIST_EACH (item, roots) {
        struct root *root = *item;
        if (is_plug_in(root) && !root->result->fails
            && roots_tally(roots, root->file->owner)->source_was_read && has_context(roots, root)
            && imports_find(imports_around(model, root->file), root->file))
            root->kind = ROOT_BY_PATH;
    }
    builds_group(roots);

    /* A package's own import may bring in the copy that a module cannot use. */
    import_order_find_conflicts(roots);
    LIST_EACH (conflict, &roots->conflicts)
        if (conflict->victim && !conflict->victim->context && has_context(roots, conflict->victim))
            try_in_context(roots, conflict->victim);
    LIST_EACH (root, roots)
        count(roots, *root);
}
