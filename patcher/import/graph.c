#include "patcher/import/graph.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/import/cache.h"
#include "patcher/import/literals.h"
#include "patcher/import/modules.h"
#include "patcher/import/scripts.h"
#include "patcher/python/tokens.h"

/* Python itself stops at a depth of about 140 imports. */
enum { DEEPEST_IMPORT = 200, MOST_NAME_PARTS = 32, MOST_USERS_TRIED = 8, MOST_RETRIES = 3 };

/* The latest import of an extension module. */
struct imported {
    struct import_step *step;
    size_t position; /* the length of the sequence just after it */
    unsigned retries;
};

struct walk {
    struct model *model;
    struct import_sequence *sequence;

    const struct walk *base; /* that made the base of the sequence, or NULL */
    const char *import;      /* what the user imports */
    struct strings roots;    /* sys.path */
    struct map entered;      /* from a script's path to its likelihood */
    struct map imported;     /* by the module's name */
    struct literals literals;
    bool runs_deferred; /* in the first script, which was chosen because it names some module */
    unsigned depth;
    bool is_on_every_branch;  /* the import that is being run */
    struct import_step flags; /* of the import that is being run */
};

/* The script that is being run. */
struct frame {
    const char *root, *path, *folder;
    enum likelihood likelihood;
};

/* Returns whether the likelihood is higher than it was. */
static bool raise_likelihood(struct map *map, const char *key, enum likelihood likelihood,
                             struct arena *arena)
{
    enum likelihood *known = map_ensure(arena, map, key, sizeof *known);
    bool rises = likelihood > *known;
    *known = MAX_OF(*known, likelihood);
    return rises;
}

/* Returns whether the script or module is entered for the first time at this likelihood. */
static bool enter(struct walk *walk, const char *key, enum likelihood likelihood)
{
    const enum likelihood *before = walk->base ? map_get(&walk->base->entered, key) : NULL;
    return !(before && *before >= likelihood)
        && raise_likelihood(&walk->entered, key, likelihood, walk->model->arena);
}

static void open_file(struct walk *walk, struct import_step step)
{
    struct arena *arena = walk->model->arena;
    struct import_step *known =
        id_map_ensure(arena, &walk->sequence->by_file, ID(step.file), sizeof *known);
    step.import = walk->import;
    if (!known->file) {
        *known = step;
        LIST_PUSH(arena, walk->sequence, known);
    }
    known->is_global |= step.is_global;
    known->is_lazy |= step.is_lazy;
    known->is_guess &= step.is_guess;
    known->import = step.likelihood > known->likelihood ? step.import : known->import;
    known->likelihood = MAX_OF(known->likelihood, step.likelihood);
}

static void open_by_path(struct walk *walk, const struct files *files, struct import_step step)
{
    LIST_EACH (file, files) {
        step.file = *file;
        step.by_path = !(*file)->is_module;
        open_file(walk, step);
    }
}

/* A package may name a library in one file and load it in another. */
static void open_named_libraries(struct walk *walk, const struct frame *frame)
{
    struct named_libraries named = literals_take(&walk->literals, frame->root, frame->path);
    LIST_EACH (literal, &named.literals)
        map_add(walk->model->arena, &walk->sequence->literals, *literal);
    struct import_step guess = {
        .likelihood = LIKELIHOOD_MAYBE, .is_guess = true, .is_global = true};
    open_by_path(walk, &named.global, guess);
    guess.is_global = false;
    open_by_path(walk, &named.local, guess);
}

static void lose_sight(struct walk *walk)
{
    if (!walk->sequence->blind_before)
        walk->sequence->blind_before = walk->sequence->count + 1;
}

static void note_bare_call(struct walk *walk, const struct source_step *step,
                           enum likelihood likelihood)
{
    struct bare_call *call =
        id_map_ensure(walk->model->arena, &walk->sequence->bare_calls, ID(step), sizeof *call);
    if (likelihood > call->likelihood)
        *call = (struct bare_call){
            likelihood, call->likelihood ? call->position : walk->sequence->count, walk->import};
}

static void run_load(struct walk *walk, const struct frame *frame, const struct source_step *step,
                     enum likelihood likelihood)
{
    struct arena *arena = walk->model->arena;
    if (step->is_bare)
        note_bare_call(walk, step, likelihood);
    if (step->kind == STEP_FIND)
        return;
    struct files files = literals_load(&walk->literals, frame->root, frame->path, step);
    /* Of several names, any one may be the one that is loaded. */
    open_by_path(
        walk, &files,
        (struct import_step){.likelihood = files.count == 1 ? likelihood : LIKELIHOOD_MAYBE,
                             .is_global = step->is_global,
                             .is_lazy = step->is_lazy,
                             .is_guess = files.count > 1});
    LIST_EACH (name, &step->names)
        raise_likelihood(&walk->sequence->wanted, *name, likelihood, arena);
    const struct distribution *owner = literals_owner(&walk->literals, frame->root, frame->path);
    if (owner && !step->is_bare)
        id_map_add(arena, &walk->sequence->has_loading_call, ID(owner));
    if (owner && step->is_global && files.count == 0)
        id_map_add(arena, &walk->sequence->untraceable, ID(owner));
    if (owner && step->lists_folder && files.count == 0)
        lose_sight(walk);
    open_named_libraries(walk, frame);
}

static void run_import(struct walk *walk, const struct frame *frame, const struct source_step *step,
                       enum likelihood likelihood);

static enum likelihood likelihood_of(const struct frame *frame, const struct source_step *step)
{
    if (step->deferred || step->is_prefix || (step->guarded && !step->only_if_absent))
        return LIKELIHOOD_MAYBE;
    return MIN_OF(frame->likelihood,
                  step->conditional ? LIKELIHOOD_CONDITIONAL : LIKELIHOOD_CERTAIN);
}

/* A script is run again only to pass on a higher likelihood.
 * NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_IMPORT */
static bool run_script(struct walk *walk, const char *root, const char *path,
                       enum likelihood likelihood)
{
    struct arena *arena = walk->model->arena;
    const struct script *script = script_at(walk->model, path);
    bool is_first_time =
        !map_get(&walk->entered, path) && !(walk->base && map_get(&walk->base->entered, path));
    if (!script->exists || walk->depth == DEEPEST_IMPORT
        || !(enter(walk, path, likelihood) || walk->runs_deferred))
        return script->exists;

    struct frame frame = {root, path, path_folder(arena, path), likelihood};
    bool runs_deferred = walk->runs_deferred;
    walk->runs_deferred = false;
    if (script->is_unread)
        lose_sight(walk);
    if (is_first_time)
        literals_add(&walk->literals, root, path, &script->source);
    walk->depth++;
    LIST_EACH (step, &script->source) {
        if (step->kind != STEP_IMPORT) {
            run_load(walk, &frame, step, likelihood_of(&frame, step));
        } else if (!step->deferred || runs_deferred
                   || map_get(&script->loading_functions, step->function)) {
            open_named_libraries(walk, &frame);
            run_import(walk, &frame, step, likelihood_of(&frame, step));
        }
    }
    open_named_libraries(walk, &frame);
    walk->depth--;
    return true;
}

static bool open_module(struct walk *walk, const char *name, const char *path,
                        struct import_step manner)
{
    const struct file *module = module_picked_at(walk->model, path);
    if (!module)
        return false;
    manner.file = module;
    open_file(walk, manner);
    struct imported *imported =
        map_ensure(walk->model->arena, &walk->imported, name, sizeof *imported);
    if (!imported->step)
        *imported = (struct imported){id_map_get(&walk->sequence->by_file, ID(module)),
                                      walk->sequence->count, 0};
    return true;
}

/* A module gets another turn if more has been loaded meanwhile, and its failure was caught or both
 * imports are under conditions, as in the two branches of an `if`. */
static void retry_module(struct walk *walk, const char *name, bool is_other_branch)
{
    struct imported *earlier = map_get(&walk->imported, name);
    if (!earlier || earlier->position == walk->sequence->count || earlier->retries == MOST_RETRIES)
        return;
    enum likelihood before = earlier->step->likelihood;
    if (before == LIKELIHOOD_MAYBE || (before == LIKELIHOOD_CONDITIONAL && is_other_branch)) {
        LIST_PUSH(walk->model->arena, walk->sequence, earlier->step);
        earlier->position = walk->sequence->count;
        earlier->retries++;
    }
}

/* `name` is relative to each root, with slashes. What is nowhere may be a namespace package.
 * NOLINTNEXTLINE(misc-no-recursion) */
static void import_one(struct walk *walk, const char *name, struct import_step manner)
{
    enum likelihood likelihood = manner.likelihood;
    struct arena *arena = walk->model->arena;
    retry_module(walk, name, likelihood == LIKELIHOOD_CONDITIONAL || walk->is_on_every_branch);
    if (!enter(walk, name, likelihood))
        return;
    LIST_EACH (root, &walk->roots) {
        const char *path = path_join(arena, *root, name);
        const char *init = path_join(arena, path, "__init__");
        raise_likelihood(&walk->sequence->wanted, path, likelihood, arena);
        raise_likelihood(&walk->sequence->wanted, init, likelihood, arena);
        if (open_module(walk, name, init, manner)
            || run_script(walk, *root, arena_printf(arena, "%s.py", init), likelihood)
            || open_module(walk, name, path, manner)
            || run_script(walk, *root, arena_printf(arena, "%s.py", path), likelihood))
            return;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void import_with_parents(struct walk *walk, const char *name, struct import_step manner)
{
    unsigned parts = 0;
    for (const char *slash = name; (slash = strchr(slash, '/')) && ++parts < MOST_NAME_PARTS;
         slash++)
        import_one(walk, arena_substring(walk->model->arena, name, (size_t)(slash - name)), manner);
    if (*name)
        import_one(walk, name, manner);
}

static void forget_flags_of(struct walk *walk, const char *name)
{
    const struct imported *earlier = map_get(&walk->imported, name);
    if (earlier) {
        earlier->step->is_global &= walk->flags.is_global;
        earlier->step->is_lazy &= walk->flags.is_lazy;
    }
}

/* An earlier branch has imported the same, under flags that this one does not set. */
static void forget_flags(struct walk *walk, const char *name, const struct source_step *step)
{
    forget_flags_of(walk, name);
    LIST_EACH (member, &step->names)
        forget_flags_of(walk, path_join(walk->model->arena, name, *member));
}

static void open_modules_starting(struct walk *walk, const char *name)
{
    struct model *model = walk->model;
    LIST_EACH (root, &walk->roots) {
        const char *path = path_join(model->arena, *root, name);
        for (struct file_cursor it =
                 view_files(&model->view, BY_FOLDER, path_folder(model->arena, path));
             file_cursor_next(&it);)
            if (it.file->is_module && *path_name(path)
                && text_starts(it.file->name, path_name(path)) && module_is_picked(model, it.file))
                open_file(walk,
                          (struct import_step){.file = it.file, .likelihood = LIKELIHOOD_MAYBE});
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void run_import(struct walk *walk, const struct frame *frame, const struct source_step *step,
                       enum likelihood likelihood)
{
    struct arena *arena = walk->model->arena;
    char *name = arena_string(arena, step->module);
    for (char *dot = name; (dot = strchr(dot, '.'));)
        *dot = '/';
    const char *base = frame->folder;
    for (unsigned level = 1; level < step->level; level++)
        base = path_folder(arena, base);
    const char *package = step->level ? path_inside(frame->root, base) : "";
    if (!package)
        return;
    const char *whole = *package && *name ? path_join(arena, package, name)
                      : *name             ? name
                                          : package;
    if (step->is_prefix) {
        open_modules_starting(walk, whole);
        return;
    }

    /* The flags hold for the whole import, so a module that it gets to later may have them too. */
    struct import_step outer = walk->flags;
    struct import_step manner = {.likelihood = likelihood,
                                 .is_global = step->is_global || outer.is_global,
                                 .is_lazy = step->is_lazy || outer.is_lazy};
    walk->flags = manner;
    walk->is_on_every_branch = step->on_every_branch;
    if (step->on_every_branch)
        forget_flags(walk, whole, step);
    import_with_parents(walk, whole, manner);
    LIST_EACH (member, &step->names)
        if (*whole && !text_equal(*member, "*")
            && !imports_have_source(walk->model, path_join(arena, frame->root, whole)))
            import_one(walk, path_join(arena, whole, *member), manner);
    walk->flags = outer;
}

static const struct strings *roots_of(struct model *model, const struct target *target)
{
    struct strings *roots =
        id_map_ensure(model->arena, &import_cache(model)->import_roots, ID(target), sizeof *roots);
    if (roots->count == 0)
        *roots = model->world->operations->import_roots(model->world, target);
    return roots;
}

/* The innermost root that holds the path. */
static const char *root_of(struct model *model, const struct target *target, const char *path)
{
    const struct strings *roots = roots_of(model, target);
    const char *best = NULL;
    LIST_EACH (root, roots)
        if (path_inside(*root, path) && (!best || strlen(*root) > strlen(best)))
            best = *root;
    return best;
}

/* With dots for slashes. NULL unless each part is an identifier. */
static const char *dotted(const char *name, struct arena *arena)
{
    char *copy = arena_string(arena, name);
    for (char *at = copy; *at; at++) {
        if (*at == '/')
            *at = '.';
        else if (!python_is_name_character(*at)
                 || (text_is_digit(*at) && (at == copy || at[-1] == '.')))
            return NULL;
    }
    return *copy ? copy : NULL;
}

const char *imports_name_of(struct model *model, const struct target *target, const char *path)
{
    const char *root = root_of(model, target, path);
    const char *name = root ? path_inside(root, path) : "";
    const char *last = path_name(name);
    size_t length = (size_t)(last - name) + strcspn(last, ".");
    if (text_starts(last, "__init__.") && last > name)
        length = (size_t)(last - name) - 1;
    return dotted(arena_substring(model->arena, name, length), model->arena);
}

/* An import that follows `base` goes on from where that one ended, so that a thousand subpackages
 * do not each go through their package again. */
static struct walk *start_walk(struct model *model, const struct target *target,
                               const struct walk *base)
{
    struct walk *walk = ARENA_NEW(model->arena, struct walk);
    *walk = (struct walk){
        .model = model,
        .base = base,
        .sequence = ARENA_NEW(model->arena, struct import_sequence),
        .roots = *roots_of(model, target),
        .literals = {.model = model, .target = target, .base = base ? &base->literals : NULL}};
    walk->sequence->base = base ? base->sequence : NULL;
    return walk;
}

static void import_as_user(struct walk *walk, const char *name)
{
    walk->import = dotted(name, walk->model->arena);
    if (!walk->sequence->import || *walk->sequence->import == '_')
        walk->sequence->import = walk->import;
    import_with_parents(walk, name, (struct import_step){.likelihood = LIKELIHOOD_CERTAIN});
}

static const struct walk *walk_package(struct model *model, const struct target *target,
                                       const char *root, const char *package,
                                       const struct walk *base)
{
    struct map *walks = &import_cache(model)->walks;
    const char *key = path_join(model->arena, root, package);
    struct walk *walk = map_get(walks, key);
    if (!walk) {
        walk = start_walk(model, target, base);
        import_as_user(walk, package);
        map_put(model->arena, walks, key, walk);
    }
    return walk;
}

/* The outermost package around the path, or the innermost whose `__init__` does anything; or NULL.
 */
static const char *package_around(struct model *model, const char *root, const char *path,
                                  bool innermost)
{
    const char *name = root ? path_inside(root, path) : "";
    const char *found = NULL;
    for (const char *slash = name; (innermost || !found) && (slash = strchr(slash, '/')); slash++) {
        const char *package = arena_substring(model->arena, name, (size_t)(slash - name));
        const char *init = arena_printf(model->arena, "%s/%s/__init__", root, package);
        const struct script *script = script_at(model, arena_printf(model->arena, "%s.py", init));
        if (!dotted(package, model->arena))
            break;
        if (module_picked_at(model, init)
            || (innermost ? script->source.count > 0 : script->exists))
            found = package;
    }
    return found;
}

static const struct walk *walk_top(struct model *model, const struct target *target,
                                   const struct distribution *owner, const char *path)
{
    const char *root = root_of(model, target, path);
    const char *package = package_around(model, root, path, false);
    if (package)
        return walk_package(model, target, root, package, NULL);
    struct walk *walk = id_map_get(&import_cache(model)->whole_imports, ID(owner));
    if (!walk) {
        walk = start_walk(model, target, NULL);
        LIST_EACH (top, &owner->tops)
            import_as_user(walk, *top);
        id_map_put(model->arena, &import_cache(model)->whole_imports, ID(owner), walk);
    }
    return walk;
}

const struct import_sequence *imports_of_top(struct model *model, const struct target *target,
                                             const struct distribution *owner, const char *path)
{
    return walk_top(model, target, owner, path)->sequence;
}

const struct import_sequence *imports_around(struct model *model, const struct file *file)
{
    const struct walk *top = walk_top(model, file->target, file->owner, file->path);
    const char *root = root_of(model, file->target, file->path);
    const char *package =
        imports_find(top->sequence, file) ? NULL : package_around(model, root, file->path, true);
    return (package ? walk_package(model, file->target, root, package, top) : top)->sequence;
}

static void note_user(struct map *users, const char *word, const char *script, struct arena *arena)
{
    const char *last = strrchr(word, '.');
    struct strings *scripts = map_ensure(arena, users, last ? last + 1 : word, sizeof *scripts);
    if (scripts->count < MOST_USERS_TRIED)
        strings_add_once(arena, scripts, script);
}

/* From the last part of each name that the distribution's scripts import, to those scripts. */
static const struct map *users_in(struct model *model, const struct distribution *distribution)
{
    struct arena *arena = model->arena;
    struct map *users = id_map_get(&import_cache(model)->module_users, ID(distribution));
    if (users)
        return users;
    users =
        id_map_ensure(arena, &import_cache(model)->module_users, ID(distribution), sizeof *users);
    struct strings paths = model->world->operations->list_scripts(model->world, distribution);
    LIST_EACH (path, &paths) {
        LIST_EACH (step, &script_at(model, *path)->source) {
            note_user(users, step->module, *path, arena);
            LIST_EACH (name, &step->names)
                note_user(users,
                          step->kind == STEP_LOAD
                              ? arena_substring(arena, *name, strcspn(*name, "."))
                              : *name,
                          *path, arena);
        }
    }
    return users;
}

const struct import_sequence *imports_of_some_user(struct model *model, const struct file *file)
{
    struct arena *arena = model->arena;
    struct map *walks = &import_cache(model)->walks;
    const struct strings *users = map_get(
        users_in(model, file->owner), arena_substring(arena, file->name, strcspn(file->name, ".")));
    for (size_t i = 0; users && i < users->count; i++) {
        const char *script = users->items[i];
        const char *root = root_of(model, file->target, script);
        struct walk *walk = map_get(walks, script);
        if (root && !walk) {
            walk =
                start_walk(model, file->target, walk_top(model, file->target, file->owner, script));
            walk->import = imports_name_of(model, file->target, script);
            import_with_parents(walk, path_inside(root, path_folder(arena, script)),
                                (struct import_step){.likelihood = LIKELIHOOD_MAYBE});
            walk->runs_deferred = true;
            run_script(walk, root, script, LIKELIHOOD_CONDITIONAL);
            map_put(arena, walks, script, walk);
        }
        if (walk && imports_find(walk->sequence, file))
            return walk->sequence;
    }
    return NULL;
}

enum likelihood imports_want(const struct import_sequence *sequence, const char *key)
{
    const enum likelihood *likelihood = map_get(&sequence->wanted, key);
    return likelihood ? *likelihood : LIKELIHOOD_NONE;
}
