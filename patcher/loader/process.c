#include "patcher/loader/process.h"

#include <elf.h>

#include "patcher/base/path.h"
#include "patcher/base/text.h"

struct walk {
    struct process *process;
    struct loader *loader;
    struct arena *arena;
    struct map names;  /* to what glibc has loaded under them */
    size_t needs_done; /* how many of the loaded have had their needs met */
    const struct loaded *musl_itself;
};

bool link_failed(const struct link *link)
{
    return !link->loaded || link->missing_version;
}

bool link_is_deferred(const struct link *link)
{
    return link->opening || link->requester->deferred;
}

struct query process_query(const struct process *process, const struct link *link)
{
    return (struct query){.name = link->name,
                          .requester = link->requester,
                          .program = process->program,
                          .opened = link->opening != NULL,
                          .musl = process->musl};
}

const char *object_missing_version(const struct object *requester, const char *name,
                                   const struct object *library)
{
    const struct strings *defined = &library->binary->facts.version_definitions;
    if (defined->count == 0) /* a library without versions is accepted */
        return NULL;
    const char *newest = NULL;
    LIST_EACH (need, &requester->binary->facts.version_needs)
        if (!need->weak && text_equal(need->file, name) && !strings_contain(defined, need->version)
            && (!newest || strverscmp(need->version, newest) > 0))
            newest = need->version;
    return newest;
}

static void remember(struct walk *walk, const char *name, const struct loaded *loaded)
{
    if (name && !map_get(&walk->names, name))
        map_put(walk->arena, &walk->names, name, loaded);
}

static struct loaded *load(struct walk *walk, struct object *object)
{
    struct loaded *loaded = ARENA_NEW(walk->arena, struct loaded);
    *loaded = (struct loaded){.object = object, .origin = object->folder, .via = VIA_DEFAULT};
    LIST_PUSH(walk->arena, &walk->process->loaded, loaded);
    remember(walk, object->binary->facts.soname, loaded);
    return loaded;
}

static bool glibc_accepts(const struct object_facts *facts)
{
    uint8_t abi = facts->architecture.os_abi;
    return facts->kind == OBJECT_LIBRARY
        && (abi == ELFOSABI_SYSV || abi == ELFOSABI_GNU
            || (abi == ELFOSABI_ARM_AEABI && facts->architecture.machine == EM_ARM));
}

/* musl checks next to nothing, and would even map code for another machine. */
static bool is_loadable(const struct walk *walk, const struct object *object,
                        const struct object *requester)
{
    const struct object_facts *facts = &object->binary->facts;
    return (walk->process->musl ? facts->kind != OBJECT_OTHER : glibc_accepts(facts))
        && architecture_compatible(&facts->architecture, &requester->binary->facts.architecture);
}

static bool is_too_deep(const struct loaded *loaded)
{
    unsigned depth = 0;
    for (; loaded; loaded = loaded->parent)
        depth++;
    return depth > DEPENDENCY_DEPTH_LIMIT + 1; /* the root is not a dependency */
}

static struct loaded *admit(struct walk *walk, const struct link *link)
{
    struct object *object = link->answer.found;
    if (!object || !is_loadable(walk, object, link->requester->object))
        return NULL;
    LIST_EACH (earlier, &walk->process->loaded)
        if (binary_is_same((*earlier)->object->binary, object->binary))
            return *earlier;
    struct loaded *loaded = load(walk, object);
    loaded->parent = link->opening ? NULL : link->requester;
    if (link->answer.folder)
        loaded->origin = arena_string(walk->arena, link->answer.folder);
    loaded->via = link->answer.via;
    loaded->deferred = link_is_deferred(link);
    loaded->optional = link->requester->optional || (link->opening && link->opening->optional);
    walk->process->too_deep |= is_too_deep(loaded);
    return loaded;
}

static bool names_musl_itself(const char *name)
{
    static const char *const parts[] = {"libc.",  "libpthread.", "librt.",   "libm.",
                                        "libdl.", "libutil.",    "libxnet.", "ld-musl-"};
    for (size_t i = 0; i < ARRAY_COUNT(parts); i++)
        if (text_starts(name, parts[i]))
            return true;
    return false;
}

/* musl knows a file by its own name alone, and not by that of a link which led to it later. */
static const struct loaded *recall(const struct walk *walk, const char *name)
{
    if (!walk->process->musl)
        return map_get(&walk->names, name);
    if (walk->musl_itself && names_musl_itself(name))
        return walk->musl_itself;
    LIST_EACH (loaded, &walk->process->loaded)
        if ((*loaded)->was_searched_for && text_equal((*loaded)->object->name, name))
            return *loaded;
    return NULL;
}

static struct link resolve(struct walk *walk, const struct loaded *requester, const char *name,
                           const struct opening *opening)
{
    struct link link = {.requester = requester, .name = name, .opening = opening};
    link.loaded = recall(walk, name);
    if (link.loaded) {
        link.answer = (struct answer){.found = link.loaded->object, .via = VIA_LOADED};
    } else {
        struct query query = process_query(walk->process, &link);
        link.answer = search_run(walk->loader, &query);
        size_t count = walk->process->loaded.count;
        struct loaded *admitted = admit(walk, &link);
        link.loaded = admitted;
        link.brought_it_in = walk->process->loaded.count > count;
        if (admitted && !strchr(name, '/')) {
            admitted->was_searched_for = true;
            remember(walk, name, admitted);
        }
    }
    if (link.loaded && !opening && !walk->process->musl)
        link.missing_version = object_missing_version(requester->object, name, link.loaded->object);
    return link;
}

/* Breadth first, as both loaders go. */
static void meet_needs(struct walk *walk)
{
    struct process *process = walk->process;
    while (walk->needs_done < process->loaded.count && !process->too_deep) {
        const struct loaded *requester = process->loaded.items[walk->needs_done++];
        LIST_EACH (name, &requester->object->binary->facts.needed) {
            struct link link = resolve(walk, requester, *name, NULL);
            LIST_PUSH(walk->arena, &process->links, link);
        }
    }
}

static void open_any(struct walk *walk, const struct loaded *caller, const struct opening *opening)
{
    struct link link = resolve(walk, caller, opening->names.items[0], opening);
    for (size_t i = 1; !link.loaded && i < opening->names.count; i++) {
        struct link other = resolve(walk, caller, opening->names.items[i], opening);
        link = other.loaded ? other : link;
    }
    LIST_PUSH(walk->arena, &walk->process->links, link);
}

static struct object *find_interpreter(struct loader *loader, const struct object *root)
{
    struct scene *scene = loader->scene;
    const struct target *target = root->binary->target;
    if (scene->wheel || !target || !target->interpreter)
        return NULL;
    struct object *program = scene_find_path(scene, target->interpreter);
    bool usable = program && program->binary->facts.kind == OBJECT_PROGRAM
               && architecture_compatible(&program->binary->facts.architecture,
                                          &root->binary->facts.architecture);
    return usable ? program : NULL;
}

static bool uses_musl(const struct object *object)
{
    const struct object_facts *facts = &object->binary->facts;
    if (facts->interpreter)
        return text_starts(path_name(facts->interpreter), "ld-musl-");
    LIST_EACH (name, &facts->needed)
        if (text_starts(*name, "libc.musl-") || text_equal(*name, "libc.so"))
            return true;
    return false;
}

static void start_program(struct walk *walk, struct object *object)
{
    struct loaded *program = load(walk, object);
    const char *real =
        object->binary->is_link ? path_resolve(walk->arena, object->binary->path) : NULL;
    /* Only a program's $ORIGIN follows links. An edit would make the link a file of its own. */
    if (real && (object->link_to || !object_is_edited(object)))
        program->origin = path_folder(walk->arena, real);
    walk->process->program = program;
}

/* The loader is in the process before anything else, and answers to its own name. */
static void start_loader(struct walk *walk, const struct object *first)
{
    struct process *process = walk->process;
    const struct object_facts *facts = &first->binary->facts;
    if (!walk->loader->host)
        return;
    const char *path = process->program ? facts->interpreter : NULL;
    const char *usual = host_loader_path(&facts->architecture, process->musl, walk->arena);
    struct object *object = NULL;
    if (path || usual)
        object = scene_find_path(walk->loader->scene, path ? path : usual);
    if (object && is_loadable(walk, object, first)) {
        const struct loaded *loaded = load(walk, object);
        walk->musl_itself = process->musl ? loaded : NULL;
    } else if (path) {
        LIST_PUSH(walk->arena, &process->links,
                  (struct link){.requester = process->program, .name = path});
    }
}

void process_load(struct process *process, struct loader *loader, struct object *root,
                  struct arena *arena)
{
    bool is_program = root->binary->facts.kind == OBJECT_PROGRAM;
    struct object *program = is_program ? root : find_interpreter(loader, root);
    struct object *first = program ? program : root;
    *process = (struct process){
        .root = root, .musl = loader->host ? uses_musl(first) : loader->scene->platform.musl};
    struct walk walk = {.process = process, .loader = loader, .arena = arena};
    if (program)
        start_program(&walk, program);
    start_loader(&walk, first);
    if (!is_program) {
        meet_needs(&walk);
        process->links.count = 0;
        load(&walk, root);
    }
    meet_needs(&walk);

    /* A caller's names are all looked up before their needs are met, since it may open them in any
     * order and so cannot count on one to bring in another. */
    for (size_t i = 0; i < process->loaded.count; i++) {
        const struct loaded *caller = process->loaded.items[i];
        LIST_EACH (opening, openings_of(loader, caller->object))
            open_any(&walk, caller, opening);
        meet_needs(&walk);
    }
}
