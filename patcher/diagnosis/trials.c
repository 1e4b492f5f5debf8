#include "patcher/diagnosis/trials.h"

#include "patcher/base/file.h"
#include "patcher/inventory/library_name.h"

struct tally {
    unsigned tried, failed;
};

struct package_tally {
    bool has_modules;
    struct tally modules, programs;
    bool has_loading_library; /* one without a hash in its name */
    bool libraries_tried;
    bool knows_brought_in;
    struct map brought_in; /* the names that its complete modules load */
};

const struct architecture *expected_architecture(struct loader *loader, struct object *object)
{
    struct scene *scene = loader->scene;
    const char *path = scene->wheel ? NULL : object->binary->target->interpreter;
    const struct object *interpreter = path ? scene_find_path(scene, path) : NULL;
    if (interpreter && interpreter->binary->facts.kind == OBJECT_PROGRAM)
        return &interpreter->binary->facts.architecture;
    const struct known_architecture *known =
        scene->wheel ? scene->platform.architecture : loader->host->architecture;
    return known ? &known->elf : NULL;
}

bool object_is_foreign(struct loader *loader, struct object *object)
{
    const struct architecture *own = &object->binary->facts.architecture;
    const struct architecture *expected = expected_architecture(loader, object);
    if (!expected || architecture_compatible(expected, own))
        return false;
    if (!loader->host || object->binary->is_module)
        return true;
    /* Such as 32-bit code on a 64-bit system that has the 32-bit loader. */
    const char *its_loader = host_loader_path(own, false, loader->scene->arena);
    return !its_loader || !file_exists(its_loader);
}

static bool is_triable(struct loader *loader, struct object *object)
{
    return object->origin == ORIGIN_TARGET && object->binary->facts.kind != OBJECT_OTHER
        && (!object->link_to || object->binary->is_module
            || object->binary->target->type == TARGET_FILE)
        && !object_is_foreign(loader, object);
}

static bool acts_as_module(const struct loader *loader, const struct object *object)
{
    return object->binary->is_module
        || catalog_roles(loader->catalog, object->name) & ROLE_ENTRY_POINT;
}

/* A failure that says nothing about the files: the user vouches for the name, or it is the GPU
 * driver's. */
static bool is_excused(const struct trials *trials, const struct link *link)
{
    return strings_match(&trials->rules->excluded, link->name)
        || catalog_roles(trials->loader->catalog, link->name) & ROLE_DRIVER;
}

static void note_brought_in(struct trials *trials, struct map *names, const struct process *process)
{
    LIST_EACH (link, &process->links)
        if (!link_is_deferred(link) && link_failed(link) && !is_excused(trials, link))
            return;
    LIST_EACH (link, &process->links)
        if (!link_is_deferred(link) && link->loaded)
            map_put(trials->arena, names, link->name, link->loaded);
    LIST_EACH (loaded, &process->loaded) {
        const char *soname = (*loaded)->object->binary->facts.soname;
        if (soname && !(*loaded)->deferred && !process->musl)
            map_put(trials->arena, names, soname, *loaded);
    }
}

static const struct map *brought_in_by(struct trials *trials, const struct package *package)
{
    struct package_tally *tally = &trials->tally[package->index];
    if (tally->knows_brought_in)
        return &tally->brought_in;
    tally->knows_brought_in = true;
    LIST_EACH (object, &package->objects) {
        if (acts_as_module(trials->loader, *object) && is_triable(trials->loader, *object)) {
            struct process process;
            process_load(&process, trials->loader, *object, trials->arena);
            note_brought_in(trials, &tally->brought_in, &process);
        }
    }
    return &tally->brought_in;
}

bool trials_loaded_first(struct trials *trials, const struct trial *trial, const char *name)
{
    struct object *root = trial->process.root;
    if (root->binary->facts.kind == OBJECT_PROGRAM || trial->start == START_NAMED
        || catalog_roles(trials->loader->catalog, root->name) & ROLE_ENTRY_POINT)
        return false;
    struct scene *scene = trials->loader->scene;
    LIST_EACH (package, scene_related(scene, root->package))
        if (map_get(brought_in_by(trials, *package), name))
            return true;
    /* A distribution without modules is a plug-in or a library for those that require it. */
    if (scene->wheel || trials->tally[root->package->index].has_modules)
        return false;
    LIST_EACH (package, &scene->packages)
        if (trials->tally[(*package)->index].has_modules
            && scene_relates(scene, *package, root->package)
            && map_get(brought_in_by(trials, *package), name))
            return true;
    return false;
}

static bool fails(struct trials *trials, const struct trial *trial)
{
    LIST_EACH (link, &trial->process.links)
        if (!link_is_deferred(link) && link_failed(link) && !is_excused(trials, link)
            && (link->answer.found || !trials_loaded_first(trials, trial, link->name)))
            return true;
    return false;
}

static void count(struct trials *trials, const struct trial *trial, bool *reached)
{
    const struct object *root = trial->process.root;
    struct package_tally *tally = &trials->tally[root->package->index];
    if (trial->start == START_MODULE || trial->start == START_PROGRAM) {
        struct tally *kind = trial->start == START_MODULE ? &tally->modules : &tally->programs;
        kind->tried++;
        kind->failed += trial->fails;
    }
    LIST_EACH (loaded, &trial->process.loaded) {
        const struct object *object = object_real((*loaded)->object);
        if (!object->package)
            continue;
        reached[object->index] = true;
        trials->reached_by_module[object->index] |= trial->start == START_MODULE;
        if (!trial->fails && object->binary->facts.kind == OBJECT_LIBRARY
            && !library_name_is_hashed(object->name))
            trials->tally[object->package->index].has_loading_library = true;
    }
}

static void try_from(struct trials *trials, struct object *root, enum start start, bool *reached)
{
    struct trial *trial = ARENA_NEW(trials->arena, struct trial);
    trial->start = start;
    process_load(&trial->process, trials->loader, root, trials->arena);
    trial->fails = fails(trials, trial);
    count(trials, trial, reached);
    LIST_PUSH(trials->arena, trials, trial);
}

/* A library may have been met only from a root that failed for some other reason. */
static void look_for_loading_library(struct trials *trials, const struct package *package)
{
    struct package_tally *tally = &trials->tally[package->index];
    if (tally->libraries_tried)
        return;
    tally->libraries_tried = true;
    LIST_EACH (object, &package->objects) {
        if (tally->has_loading_library || (*object)->binary->facts.kind != OBJECT_LIBRARY
            || library_name_is_hashed((*object)->name) || !is_triable(trials->loader, *object))
            continue;
        struct trial alone = {.start = START_ALONE};
        process_load(&alone.process, trials->loader, *object, trials->arena);
        tally->has_loading_library = !fails(trials, &alone);
    }
}

/* By object index. A wheel is judged alike whichever others are given with it. */
static bool *mark_needed(struct trials *trials)
{
    const struct scene *scene = trials->loader->scene;
    struct map names = {0};
    LIST_EACH (object, &scene->objects)
        if (!scene->wheel || scene_judges(scene, *object))
            LIST_EACH (name, &(*object)->binary->facts.needed)
                map_put(trials->arena, &names, *name, *object);
    bool *needed = arena_alloc(trials->arena, scene->objects.count, sizeof *needed);
    LIST_EACH (object, &scene->objects) {
        const char *soname = (*object)->binary->facts.soname;
        needed[object_real(*object)->index] |=
            map_get(&names, (*object)->name) || (soname && map_get(&names, soname));
    }
    return needed;
}

static enum start start_of(const struct trials *trials, const struct object *object, bool needed)
{
    if (object->binary->target->type == TARGET_FILE)
        return START_NAMED;
    if (acts_as_module(trials->loader, object))
        return START_MODULE;
    if (object->binary->facts.kind == OBJECT_PROGRAM)
        return START_PROGRAM;
    /* What a wheel puts in the prefix's lib is for programs that bring their own search path. */
    return needed || object_is_outside_site(trials->loader->scene, object)
                || trials->tally[object->package->index].has_modules
             ? START_ALONE
             : START_STAND_IN;
}

void trials_run(struct trials *trials, struct loader *loader, const struct rules *rules,
                struct arena *arena)
{
    const struct scene *scene = loader->scene;
    *trials =
        (struct trials){.loader = loader,
                        .rules = rules,
                        .arena = arena,
                        .reached_by_module = arena_alloc(arena, scene->objects.count, sizeof(bool)),
                        .tally = arena_alloc(arena, scene->packages.count, sizeof *trials->tally)};
    struct objects subjects = {0};
    LIST_EACH (object, &scene->objects) {
        trials->tally[(*object)->package->index].has_modules |= (*object)->binary->is_module;
        if (scene_judges(scene, *object) && is_triable(loader, *object))
            LIST_PUSH(arena, &subjects, *object);
    }

    const bool *needed = mark_needed(trials);
    bool *reached = arena_alloc(arena, scene->objects.count, sizeof *reached);
    LIST_EACH (object, &subjects) {
        enum start start = start_of(trials, *object, needed[(*object)->index]);
        if (start != START_ALONE)
            try_from(trials, *object, start, reached);
    }
    /* The tops go first, so that what they reach is judged with the paths that it inherits. */
    LIST_EACH (object, &subjects)
        if (!reached[(*object)->index] && !needed[(*object)->index] && !(*object)->link_to)
            try_from(trials, *object, START_ALONE, reached);
    LIST_EACH (object, &subjects)
        if (!reached[(*object)->index] && !(*object)->link_to)
            try_from(trials, *object, START_ALONE, reached);
    LIST_EACH (trial, trials)
        if ((*trial)->start == START_STAND_IN && (*trial)->fails)
            look_for_loading_library(trials, (*trial)->process.root->package);
}

static bool most_fail(struct tally tally)
{
    return tally.failed * 2 > tally.tried;
}

enum severity trials_severity(const struct trials *trials, const struct trial *trial,
                              const struct link *link, enum evidence evidence)
{
    if (link_is_deferred(link) || trial->start == START_ALONE)
        return SEVERITY_WARNING;
    const struct package_tally *tally = &trials->tally[trial->process.root->package->index];
    bool is_installed = !trials->loader->scene->wheel;
    bool is_error = evidence == EVIDENCE_WAS_THERE;
    if (trial->start == START_STAND_IN)
        is_error |= !tally->has_loading_library && (evidence || is_installed);
    else
        is_error |=
            evidence || trial->start == START_NAMED
            || (is_installed && most_fail(tally->has_modules ? tally->modules : tally->programs));
    return is_error ? SEVERITY_ERROR : SEVERITY_WARNING;
}
