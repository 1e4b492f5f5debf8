#include "patcher/check/trials.h"

#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/check/builds.h"
#include "patcher/check/modules.h"
#include "patcher/check/traced.h"

static bool is_loaded_before_modules(const struct model *model, const struct file *file)
{
    return catalog_roles(model->catalog, file->name) & ROLE_ENTRY_POINT;
}

struct tally *trials_tally(struct trials *trials, const struct distribution *distribution)
{
    struct tally *tally = id_map_get(&trials->tallies, ID(distribution));
    if (tally)
        return tally;
    tally = id_map_ensure(trials->arena, &trials->tallies, ID(distribution), sizeof *tally);
    for (struct file_cursor it = view_files_owned(&trials->model->view, distribution, NULL);
         file_cursor_next(&it);) {
        bool is_native =
            it.file->facts.kind != OBJECT_OTHER && !model_is_foreign(trials->model, it.file);
        tally->has_modules |= it.file->is_module;
        tally->has_native_module |= is_native && module_is_picked(trials->model, it.file);
        tally->has_native_file |= is_native;
    }
    return tally;
}

bool trials_module_reaches(const struct trials *trials, const struct file *file)
{
    return id_map_get(&trials->reached_by_module, ID(file)) != NULL;
}

bool trial_is_pythons(const struct trial *trial)
{
    return trial->kind == TRIAL_MODULE || trial->kind == TRIAL_BY_PATH;
}

static bool is_plug_in(const struct trial *trial)
{
    return trial->kind == TRIAL_STAND_IN || trial->kind == TRIAL_ALONE;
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

static enum excuse excuse_in_context(const struct trial *trial, const struct dependency *dependency)
{
    const struct dependency *again = load_find_same(&trial->attempt->load, dependency);
    enum arrival arrival = playback_arrival(trial->context, dependency->name);
    /* The library's own trial then tells why it does not load. */
    if (again && dependency_failed(again))
        return arrival == ARRIVAL_TRIED_BY_PATH && !again->answer.found
                    && trial->necessity < NECESSITY_CERTAIN
                 ? EXCUSE_BY_PATH
                 : EXCUSE_NONE;
    return arrival == ARRIVAL_BY_PATH && !dependency->loaded ? EXCUSE_BY_PATH : EXCUSE_LOADED_FIRST;
}

static bool has_context(const struct trials *trials, const struct trial *trial)
{
    return trial->root->facts.kind == OBJECT_LIBRARY
        && world_has_in_site(trials->model->world, trial->root)
        && (!trial->root->is_module || module_is_picked(trials->model, trial->root));
}

/* A dlopen call comes after the import, and finds whatever that has left in the process. The source
 * is read only if some target has the name. */
static enum excuse excuse_after_import(struct trials *trials, const struct trial *trial,
                                       const char *name)
{
    struct model *model = trials->model;
    const struct context *context = trial->context;
    if (!context && view_first(&model->view, BY_NAME, name) && has_context(trials, trial))
        context =
            playback_context(&trials->playbacks, imports_around(model, trial->root), trial->root);
    enum arrival arrival = context ? playback_final_arrival(context, name) : ARRIVAL_NONE;
    return arrival == ARRIVAL_WITH_MODULE ? EXCUSE_LOADED_FIRST
         : arrival == ARRIVAL_BY_PATH     ? EXCUSE_BY_PATH
                                          : EXCUSE_NONE;
}

/* A package's helper program gets nothing from an import. But if it fails in a library that the
 * import does load, the package can be used, and the fault is the one that its preloading hides. */
static enum excuse excuse_helper_program(struct trials *trials, const struct dependency *dependency)
{
    const struct file *library = dependency->requester->file;
    if (dependency->answer.found || library->facts.kind != OBJECT_LIBRARY || !library->owner
        || !world_has_in_site(trials->model->world, library))
        return EXCUSE_NONE;
    const struct context *context =
        playback_context(&trials->playbacks, imports_around(trials->model, library), library);
    return context && playback_final_arrival(context, library->name) >= ARRIVAL_BY_PATH
                && playback_final_arrival(context, dependency->name) >= ARRIVAL_BY_PATH
             ? EXCUSE_BY_PATH
             : EXCUSE_NONE;
}

enum excuse trials_excuse(struct trials *trials, const struct trial *trial,
                          const struct dependency *dependency)
{
    if (!dependency_failed(dependency)
        || traced_failure(trials->model, dependency->requester->file, dependency->name))
        return EXCUSE_NONE;
    if (trial->kind == TRIAL_PROGRAM)
        return trial->root->owner == dependency->requester->file->owner
                 ? excuse_helper_program(trials, dependency)
                 : EXCUSE_NONE;
    bool is_late = dependency_is_deferred(dependency);
    if (!is_late && !is_plug_in(trial))
        return trial->context ? excuse_in_context(trial, dependency) : EXCUSE_NONE;
    if (dependency->answer.found || !(is_plug_in(trial) || trial_is_pythons(trial)))
        return EXCUSE_NONE;
    /* By the time of a dlopen call, more has been imported than the source shows. */
    if ((is_plug_in(trial) || !is_loaded_before_modules(trials->model, trial->root))
        && plug_in_is_given(&trials->plug_ins, trial->root, dependency->name))
        return EXCUSE_LOADED_FIRST;
    return is_plug_in(trial) ? EXCUSE_NONE : excuse_after_import(trials, trial, dependency->name);
}

/* A plug-in may take symbols from whatever opens it, so only its names count. */
static bool plug_in_fails(struct trials *trials, const struct trial *trial)
{
    LIST_EACH (dependency, &trial->load.dependencies)
        if (dependency_stops_load(trials->model, dependency)
            && !trials_excuse(trials, trial, dependency))
            return true;
    return false;
}

static void use_context(struct trials *trials, struct trial *trial,
                        const struct import_sequence *sequence)
{
    const struct file *root = trial->root;
    if (is_plug_in(trial) && imports_find(sequence, root))
        trial->kind = TRIAL_BY_PATH;

    const struct context *context =
        trial->kind == TRIAL_ALONE ? NULL : playback_context(&trials->playbacks, sequence, root);
    trial->necessity = imports_necessity(trials->model, root);
    if (context) {
        trial->context = context;
        trial->attempt = &context->attempt;
    }
    trial->fails = is_plug_in(trial) ? plug_in_fails(trials, trial) : trial->attempt->fails;
}

static void try_in_context(struct trials *trials, struct trial *trial)
{
    trials_tally(trials, trial->root->owner)->source_was_read = true;
    const struct import_sequence *sequence = imports_around(trials->model, trial->root);
    use_context(trials, trial, sequence);
    /* No package's import gets there, so a user has to import some other script that does. */
    if (trial->attempt->fails && trial->kind != TRIAL_ALONE && !imports_find(sequence, trial->root)
        && (sequence = imports_of_some_user(trials->model, trial->root)))
        use_context(trials, trial, sequence);
}

static struct trial *carry_out(struct trials *trials, const struct file *root, enum trial_kind kind)
{
    struct attempt *alone = ARENA_NEW(trials->arena, struct attempt);
    launcher_attempt(&trials->launcher, root, alone);
    struct trial *trial = ARENA_NEW(trials->arena, struct trial);
    *trial = (struct trial){
        .kind = kind, .root = root, .load = alone->load, .attempt = alone, .fails = alone->fails};
    if (alone->fails && has_context(trials, trial))
        try_in_context(trials, trial);
    else if (is_plug_in(trial))
        trial->fails = plug_in_fails(trials, trial);
    return trial;
}

static bool shows_distribution_in_use(const struct file *file)
{
    return file->facts.kind == OBJECT_LIBRARY && !library_name_is_hashed(file->name);
}

static void try_from(struct trials *trials, const struct file *root, enum trial_kind kind)
{
    struct trial *trial = carry_out(trials, root, kind);
    LIST_PUSH(trials->arena, trials, trial);
    LIST_EACH (loaded, &trial->load.loaded) {
        const struct file *file = file_behind_link((*loaded)->file);
        if (!file->owner)
            continue;
        id_map_add(trials->arena, &trials->reached, ID(file));
        if (trial_is_pythons(trial))
            id_map_add(trials->arena, &trials->reached_by_module, ID(file));
        if (!trial->fails && shows_distribution_in_use(file))
            trials_tally(trials, file->owner)->has_loading_library = true;
    }
}

/* A library may have been met only from a root that failed for some other reason. */
static void look_for_loading_library(struct trials *trials, const struct distribution *distribution)
{
    struct tally *tally = trials_tally(trials, distribution);
    if (tally->libraries_tried)
        return;
    tally->libraries_tried = true;
    for (struct file_cursor it = view_files_owned(&trials->model->view, distribution, NULL);
         !tally->has_loading_library && file_cursor_next(&it);)
        if (shows_distribution_in_use(it.file) && model_can_try(trials->model, it.file))
            tally->has_loading_library = !carry_out(trials, it.file, TRIAL_ALONE)->fails;
}

static void add_names(struct map *names, const struct strings *more, struct arena *arena)
{
    LIST_EACH (name, more)
        map_add(arena, names, *name);
}

/* The files that some file names. A wheel is judged alike whichever others are given with it. */
static struct id_map find_needed(struct trials *trials)
{
    const struct view *view = &trials->model->view;
    struct map names = {0};
    for (struct file_cursor it = view_all_files(view); file_cursor_next(&it);) {
        const struct object_facts *facts = view_facts(view, it.file);
        add_names(&names, &facts->needed, trials->arena);
        add_names(&names, &facts->filters, trials->arena);
        add_names(&names, &facts->auxiliaries, trials->arena);
    }
    struct id_map needed = {0};
    for (struct file_cursor it = view_all_files(view); file_cursor_next(&it);)
        if (map_get(&names, it.file->name) || map_get(&names, file_soname(it.file)))
            id_map_add(trials->arena, &needed, ID(file_behind_link(it.file)));
    return needed;
}

static enum trial_kind kind_for(struct trials *trials, const struct file *file, bool is_needed)
{
    struct model *model = trials->model;
    if (file->is_named && model->world->host)
        return TRIAL_NAMED;
    if (module_is_picked(model, file) || is_loaded_before_modules(model, file))
        return TRIAL_MODULE;
    if (file->facts.kind == OBJECT_PROGRAM)
        return TRIAL_PROGRAM;
    /* What a wheel puts in the prefix's lib is for programs that bring their own search path. */
    return is_needed || !world_has_in_site(model->world, file)
                || trials_tally(trials, file->owner)->has_modules
             ? TRIAL_ALONE
             : TRIAL_STAND_IN;
}

/* A library for another C library would only give a list of that library's names. */
static bool is_worth_trying(struct model *model, const struct file *file)
{
    return world_judges(model->world, file) && model_can_try(model, file)
        && (file->facts.kind == OBJECT_PROGRAM || file->is_named
            || module_misfit(model, file) != MISFIT_C_LIBRARY);
}

static void try_if_unreached(struct trials *trials, const struct file *file)
{
    if (!file->link_to && !id_map_get(&trials->reached, ID(file)))
        try_from(trials, file, TRIAL_ALONE);
}

static void try_all(struct trials *trials)
{
    struct files subjects = {0};
    for (struct file_cursor it = view_all_files(&trials->model->view); file_cursor_next(&it);)
        if (is_worth_trying(trials->model, it.file))
            LIST_PUSH(trials->arena, &subjects, it.file);

    struct id_map needed = find_needed(trials);
    LIST_EACH (file, &subjects) {
        enum trial_kind kind = kind_for(trials, *file, id_map_get(&needed, ID(*file)) != NULL);
        if (kind != TRIAL_ALONE)
            try_from(trials, *file, kind);
    }
    /* The tops go first, so that what they reach is judged with the paths that it inherits. */
    LIST_EACH (file, &subjects)
        if (!id_map_get(&needed, ID(*file)))
            try_if_unreached(trials, *file);
    LIST_EACH (file, &subjects)
        try_if_unreached(trials, *file);
}

static void count(struct trials *trials, const struct trial *trial)
{
    struct tally *tally = trials_tally(trials, trial->root->owner);
    struct count *counts[TRIAL_ALONE + 1] = {[TRIAL_MODULE] = &tally->modules,
                                             [TRIAL_BY_PATH] = &tally->by_path,
                                             [TRIAL_PROGRAM] = &tally->programs};
    if (counts[trial->kind] && (!trial->build_of || trial->build_of == trial)) {
        counts[trial->kind]->tried++;
        counts[trial->kind]->failed += trial->fails && !trial->has_working_build;
    }
    if (trial->kind == TRIAL_STAND_IN && trial->fails)
        look_for_loading_library(trials, trial->root->owner);
}

void trials_run(struct trials *trials, struct model *model, struct arena *arena)
{
    *trials = (struct trials){.model = model,
                              .arena = arena,
                              .launcher = {.model = model, .arena = arena},
                              .playbacks.launcher = &trials->launcher,
                              .plug_ins.launcher = &trials->launcher};
    try_all(trials);

    /* Where the source was read, the libraries that it loads without trouble count too. */
    LIST_EACH (item, trials) {
        struct trial *trial = *item;
        if (is_plug_in(trial) && !trial->attempt->fails
            && trials_tally(trials, trial->root->owner)->source_was_read
            && has_context(trials, trial)
            && imports_find(imports_around(model, trial->root), trial->root))
            trial->kind = TRIAL_BY_PATH;
    }
    builds_group(trials);

    /* A package's own import may bring in the copy that a module cannot use. */
    import_order_find_conflicts(trials);
    LIST_EACH (conflict, &trials->conflicts)
        if (conflict->victim && !conflict->victim->context && has_context(trials, conflict->victim))
            try_in_context(trials, conflict->victim);
    LIST_EACH (trial, trials)
        count(trials, *trial);
}
