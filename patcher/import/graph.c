#include "patcher/import/graph.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/import/cache.h"
#include "patcher/import/literals.h"
#include "patcher/import/modules.h"
#include "patcher/python/source.h"

/* Python itself stops at a depth of about 140 imports. */
enum { DEEPEST_IMPORT = 200, SOURCE_SIZE_LIMIT = 16 << 20, MOST_USERS_TRIED = 8, MOST_RETRIES = 3 };

/* A Python file, read once for the model. */
struct script {
    bool exists;
    struct python_source source;
    struct map loading_functions; /* they are taken to be called, imports and all */
};

/* The latest import of an extension module. */
struct imported {
    struct import_step *opening;
    size_t position; /* the length of the sequence just after it */
    unsigned retries;
};

struct walk {
    struct model *model;
    struct import_sequence *sequence;

    struct strings roots; /* sys.path */
    struct map entered;   /* from a script's path to its necessity */
    struct map imported;  /* by the module's name */
    struct literals literals;
    bool runs_deferred; /* in the first script, which was chosen because it names some module */
    unsigned depth;
};

/* The script that is being run. */
struct frame {
    const char *root, *path, *folder;
    enum necessity necessity;
};

static const struct script *script_at(struct model *model, const char *path)
{
    struct script *script = map_get(&import_cache(model)->scripts, path);
    if (script)
        return script;
    script = map_ensure(model->arena, &import_cache(model)->scripts,
                        arena_string(model->arena, path), sizeof *script);
    struct buffer text = {0};
    script->exists =
        model->world->operations->read_text(model->world, path, SOURCE_SIZE_LIMIT, &text);
    if (script->exists)
        python_source_read(&script->source, buffer_slice(&text), model->arena);
    buffer_release(&text);
    LIST_EACH (step, &script->source)
        if (step->kind == STEP_LOAD && step->deferred)
            map_add(model->arena, &script->loading_functions, step->function);
    return script;
}

bool imports_have_source(struct model *model, const char *path)
{
    return script_at(model, arena_printf(model->arena, "%s.py", path))->exists;
}

/* Returns whether the necessity is higher than it was. */
static bool raise_necessity(struct map *map, const char *key, enum necessity necessity,
                            struct arena *arena)
{
    enum necessity *known = map_ensure(arena, map, key, sizeof *known);
    bool rises = necessity > *known;
    *known = MAX_OF(*known, necessity);
    return rises;
}

static void open_file(struct walk *walk, struct import_step opening)
{
    struct arena *arena = walk->model->arena;
    struct import_step *known =
        id_map_ensure(arena, &walk->sequence->by_file, ID(opening.file), sizeof *known);
    if (!known->file) {
        *known = opening;
        LIST_PUSH(arena, walk->sequence, known);
    }
    if (opening.necessity == NECESSITY_CERTAIN)
        id_map_add(arena, &walk->sequence->has_certain_opening, ID(opening.file->owner));
    known->is_global |= opening.is_global;
    known->necessity = MAX_OF(known->necessity, opening.necessity);
}

static void open_by_path(struct walk *walk, const struct files *files, bool is_global,
                         enum necessity necessity)
{
    LIST_EACH (file, files)
        open_file(walk, (struct import_step){*file, !(*file)->is_module, is_global, necessity});
}

/* A package may name a library in one file and load it in another. */
static void open_named_libraries(struct walk *walk, const struct frame *frame)
{
    struct named_libraries named = literals_take(&walk->literals, frame->root, frame->path);
    LIST_EACH (literal, &named.literals)
        map_add(walk->model->arena, &walk->sequence->literals, *literal);
    open_by_path(walk, &named.global, true, NECESSITY_OPTIONAL);
    open_by_path(walk, &named.local, false, NECESSITY_OPTIONAL);
}

static void run_load(struct walk *walk, const struct frame *frame, const struct source_step *step,
                     enum necessity necessity)
{
    struct arena *arena = walk->model->arena;
    struct files files = literals_load(&walk->literals, frame->root, frame->path, step);
    /* Of several names, any one may be the one that is loaded. */
    open_by_path(walk, &files, step->is_global, files.count == 1 ? necessity : NECESSITY_OPTIONAL);
    LIST_EACH (name, &step->names)
        raise_necessity(&walk->sequence->wanted, *name, necessity, arena);
    const struct distribution *owner = literals_owner(&walk->literals, frame->root, frame->path);
    if (owner)
        id_map_add(arena, &walk->sequence->has_loading_call, ID(owner));
    if (step->is_global && files.count == 0 && owner)
        id_map_add(arena, &walk->sequence->untraceable, ID(owner));
    open_named_libraries(walk, frame);
}

static void run_import(struct walk *walk, const struct frame *frame, const struct source_step *step,
                       enum necessity necessity);

static enum necessity necessity_of(const struct frame *frame, const struct source_step *step)
{
    if (step->deferred || step->is_prefix || (step->guarded && !step->only_if_absent))
        return NECESSITY_OPTIONAL;
    return MIN_OF(frame->necessity, step->conditional ? NECESSITY_LIKELY : NECESSITY_CERTAIN);
}

/* A script is run again only to pass on a higher necessity.
 * NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_IMPORT */
static bool run_script(struct walk *walk, const char *root, const char *path,
                       enum necessity necessity)
{
    struct arena *arena = walk->model->arena;
    const struct script *script = script_at(walk->model, path);
    bool is_first_time = !map_get(&walk->entered, path);
    if (!script->exists || walk->depth == DEEPEST_IMPORT
        || !raise_necessity(&walk->entered, path, necessity, arena))
        return script->exists;

    struct frame frame = {root, path, path_folder(arena, path), necessity};
    bool runs_deferred = walk->runs_deferred;
    walk->runs_deferred = false;
    if (is_first_time)
        literals_add(&walk->literals, root, path, &script->source);
    walk->depth++;
    LIST_EACH (step, &script->source) {
        if (step->kind == STEP_LOAD) {
            run_load(walk, &frame, step, necessity_of(&frame, step));
        } else if (!step->deferred || runs_deferred
                   || map_get(&script->loading_functions, step->function)) {
            open_named_libraries(walk, &frame);
            run_import(walk, &frame, step, necessity_of(&frame, step));
        }
    }
    open_named_libraries(walk, &frame);
    walk->depth--;
    return true;
}

static bool open_module(struct walk *walk, const char *name, const char *path, bool is_global,
                        enum necessity necessity)
{
    const struct file *module = module_picked_at(walk->model, path);
    if (!module)
        return false;
    open_file(walk, (struct import_step){module, false, is_global, necessity});
    struct imported *imported =
        map_ensure(walk->model->arena, &walk->imported, name, sizeof *imported);
    if (!imported->opening)
        *imported = (struct imported){id_map_get(&walk->sequence->by_file, ID(module)),
                                      walk->sequence->count, 0};
    return true;
}

/* A module gets another turn if more has been loaded meanwhile, and its failure was caught or both
 * imports are under conditions, as in the two branches of an `if`. */
static void retry_module(struct walk *walk, const char *name, enum necessity necessity)
{
    struct imported *earlier = map_get(&walk->imported, name);
    if (!earlier || earlier->position == walk->sequence->count || earlier->retries == MOST_RETRIES)
        return;
    enum necessity before = earlier->opening->necessity;
    if (before == NECESSITY_OPTIONAL || (before == NECESSITY_LIKELY && necessity == before)) {
        LIST_PUSH(walk->model->arena, walk->sequence, earlier->opening);
        earlier->position = walk->sequence->count;
        earlier->retries++;
    }
}

/* `name` is relative to each root, with slashes. What is nowhere may be a namespace package.
 * NOLINTNEXTLINE(misc-no-recursion) */
static void import_one(struct walk *walk, const char *name, bool is_global,
                       enum necessity necessity)
{
    struct arena *arena = walk->model->arena;
    retry_module(walk, name, necessity);
    if (!raise_necessity(&walk->entered, name, necessity, arena))
        return;
    LIST_EACH (root, &walk->roots) {
        const char *path = path_join(arena, *root, name);
        const char *init = path_join(arena, path, "__init__");
        raise_necessity(&walk->sequence->wanted, path, necessity, arena);
        raise_necessity(&walk->sequence->wanted, init, necessity, arena);
        if (open_module(walk, name, init, is_global, necessity)
            || run_script(walk, *root, arena_printf(arena, "%s.py", init), necessity)
            || open_module(walk, name, path, is_global, necessity)
            || run_script(walk, *root, arena_printf(arena, "%s.py", path), necessity))
            return;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void import_with_parents(struct walk *walk, const char *name, bool is_global,
                                enum necessity necessity)
{
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++)
        import_one(walk, arena_substring(walk->model->arena, name, (size_t)(slash - name)), false,
                   necessity);
    if (*name)
        import_one(walk, name, is_global, necessity);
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
                open_file(walk, (struct import_step){it.file, false, false, NECESSITY_OPTIONAL});
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void run_import(struct walk *walk, const struct frame *frame, const struct source_step *step,
                       enum necessity necessity)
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

    /* Code that chooses between a global and a local import takes the local one by default. */
    bool is_global = step->is_global && !step->conditional;
    import_with_parents(walk, whole, is_global, necessity);
    LIST_EACH (member, &step->names)
        if (*whole && !text_equal(*member, "*")
            && !imports_have_source(walk->model, path_join(arena, frame->root, whole)))
            import_one(walk, path_join(arena, whole, *member), is_global, necessity);
}

static const struct strings *roots_of(struct model *model, const struct target *target)
{
    struct strings *roots =
        id_map_ensure(model->arena, &import_cache(model)->import_roots, ID(target), sizeof *roots);
    if (roots->count == 0)
        *roots = model->world->operations->import_roots(model->world, target);
    return roots;
}

static struct walk start_walk(struct model *model, const struct target *target)
{
    struct walk walk = {.model = model,
                        .sequence = ARENA_NEW(model->arena, struct import_sequence),
                        .literals = {.model = model, .target = target}};
    walk.roots = *roots_of(model, target);
    return walk;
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

static const struct import_sequence *sequence_of_package(struct model *model,
                                                         const struct target *target,
                                                         const char *root, const char *package)
{

    const char *key = path_join(model->arena, root, package);
    if (!map_get(&import_cache(model)->import_sequences, key)) {
        struct walk walk = start_walk(model, target);
        import_with_parents(&walk, package, false, NECESSITY_CERTAIN);
        map_put(model->arena, &import_cache(model)->import_sequences, key, walk.sequence);
    }
    return map_get(&import_cache(model)->import_sequences, key);
}

/* The outermost or innermost folder around the path whose `__init__` does anything; or NULL. */
static const char *package_around(struct model *model, const char *root, const char *path,
                                  bool innermost)
{
    const char *name = root ? path_inside(root, path) : "";
    const char *found = NULL;
    for (const char *slash = name; (innermost || !found) && (slash = strchr(slash, '/')); slash++) {
        const char *package = arena_substring(model->arena, name, (size_t)(slash - name));
        const char *init = arena_printf(model->arena, "%s/%s/__init__", root, package);
        if (module_picked_at(model, init)
            || script_at(model, arena_printf(model->arena, "%s.py", init))->source.count)
            found = package;
    }
    return found;
}

static const struct import_sequence *
sequence_of_tops(struct model *model, const struct target *target, const struct distribution *owner)
{
    const struct import_sequence *known =
        id_map_get(&import_cache(model)->whole_imports, ID(owner));
    if (known)
        return known;
    struct walk walk = start_walk(model, target);
    LIST_EACH (top, &owner->tops)
        import_one(&walk, *top, false, NECESSITY_CERTAIN);
    id_map_put(model->arena, &import_cache(model)->whole_imports, ID(owner), walk.sequence);
    return walk.sequence;
}

const struct import_sequence *imports_of_top(struct model *model, const struct target *target,
                                             const struct distribution *owner, const char *path)
{
    const char *root = root_of(model, target, path);
    const char *package = package_around(model, root, path, false);
    return package ? sequence_of_package(model, target, root, package)
                   : sequence_of_tops(model, target, owner);
}

enum necessity imports_necessity(struct model *model, const struct file *file)
{
    const struct import_sequence *sequence =
        imports_of_top(model, file->target, file->owner, file->path);
    const struct import_step *opening = imports_find(sequence, file);
    if (!opening)
        return NECESSITY_UNKNOWN;
    return opening->necessity == NECESSITY_LIKELY
                && !id_map_get(&sequence->has_certain_opening, ID(file->owner))
             ? NECESSITY_CERTAIN
             : opening->necessity;
}

const struct import_sequence *imports_around(struct model *model, const struct file *file)
{
    const struct import_sequence *top =
        imports_of_top(model, file->target, file->owner, file->path);
    const char *root = root_of(model, file->target, file->path);
    const char *package =
        imports_find(top, file) ? NULL : package_around(model, root, file->path, true);
    return package ? sequence_of_package(model, file->target, root, package) : top;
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
    const struct strings *users = map_get(
        users_in(model, file->owner), arena_substring(arena, file->name, strcspn(file->name, ".")));
    for (size_t i = 0; users && i < users->count; i++) {
        const char *script = users->items[i];
        const char *root = root_of(model, file->target, script);
        if (root && !map_get(&import_cache(model)->import_sequences, script)) {
            struct walk walk = start_walk(model, file->target);
            import_with_parents(&walk, path_inside(root, path_folder(arena, script)), false,
                                NECESSITY_OPTIONAL);
            walk.runs_deferred = true;
            run_script(&walk, root, script, NECESSITY_LIKELY);
            map_put(arena, &import_cache(model)->import_sequences, script, walk.sequence);
        }
        const struct import_sequence *sequence =
            map_get(&import_cache(model)->import_sequences, script);
        if (sequence && imports_find(sequence, file))
            return sequence;
    }
    return NULL;
}

const struct import_step *imports_find(const struct import_sequence *sequence,
                                       const struct file *file)
{
    return id_map_get(&sequence->by_file, ID(file));
}

enum necessity imports_want(const struct import_sequence *sequence, const char *key)
{
    const enum necessity *necessity = map_get(&sequence->wanted, key);
    return necessity ? *necessity : NECESSITY_UNKNOWN;
}
