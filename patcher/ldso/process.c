#include "patcher/ldso/process.h"

#include <elf.h>

#include "patcher/base/path.h"
#include "patcher/base/text.h"

/* Not every C library's elf.h has this one. */
enum { OS_ABI_ARM_EABI = 64 };

/* A name, or the last of a list, or else the content of a file. */
struct process_key {
    const char *name;
    struct files *list;
    struct id content;
};

bool dependency_failed(const struct dependency *dependency)
{
    return dependency->loaded ? dependency->missing_version != NULL
                              : dependency->kind != DEPENDENCY_AUXILIARY;
}

bool dependency_is_deferred(const struct dependency *dependency)
{
    return dependency->call || dependency->requester->deferred;
}

bool dependency_is_optional(const struct dependency *dependency)
{
    return dependency->kind == DEPENDENCY_AUXILIARY
        || (dependency->call && dependency->call->optional);
}

struct query dependency_query(const struct load *load, const struct dependency *dependency)
{
    return (struct query){.name = dependency->name,
                          .requester = dependency->requester,
                          .program = load->process->program,
                          .opened = dependency->call != NULL,
                          .musl = load->process->musl};
}

static const char *newest_missing(const struct object_facts *requester, const char *name,
                                  const struct file *library)
{
    const struct strings *defined = &library->facts.version_definitions;
    if (defined->count == 0) /* a library without versions is accepted */
        return NULL;
    const char *newest = NULL;
    LIST_EACH (need, &requester->version_needs)
        if (!need->weak && text_equal(need->file, name) && !strings_contain(defined, need->version)
            && (!newest || strverscmp(need->version, newest) > 0))
            newest = need->version;
    return newest;
}

const char *version_missing(const struct file *requester, const char *name,
                            const struct file *library)
{
    return newest_missing(&requester->facts, name, library);
}

size_t process_mark(const struct process *process)
{
    return process->keys.count;
}

void process_rollback(struct process *process, size_t mark)
{
    while (process->keys.count > mark) {
        const struct process_key *key = &process->keys.items[--process->keys.count];
        if (key->name)
            map_put(process->arena, &process->by_name, key->name, NULL);
        else if (key->list)
            key->list->count--;
        else
            id_map_put(process->arena, &process->by_content, key->content, NULL);
    }
}

static void add_to_list(struct process *process, struct files *list, const struct file *file)
{
    LIST_PUSH(process->arena, list, file);
    LIST_PUSH(process->arena, &process->keys, (struct process_key){.list = list});
}

void process_add_static_tls_user(struct process *process, const struct file *file)
{
    add_to_list(process, &process->static_tls_users, file);
}

struct files load_closure(const struct load *load, struct arena *arena)
{
    struct {
        LIST_OF(const struct loaded *);
    } queue = {0};
    struct id_map seen = {0};
    struct files files = {0};
    if (load->root)
        LIST_PUSH(arena, &queue, load->root);
    for (size_t i = 0; i < queue.count; i++) {
        const struct loaded *loaded = queue.items[i];
        LIST_PUSH(arena, &files, loaded->file);
        LIST_EACH (need, &loaded->needs)
            if (*need != load->root && id_map_add(arena, &seen, ID(*need)))
                LIST_PUSH(arena, &queue, *need);
    }
    return files;
}

void process_make_global(struct process *process, const struct load *load)
{
    struct files closure = load_closure(load, process->arena);
    LIST_EACH (file, &closure)
        add_to_list(process, &process->global, *file);
}

static void remember_name(struct process *process, const char *name, const struct loaded *loaded)
{
    if (!name || map_get(&process->by_name, name))
        return;
    map_put(process->arena, &process->by_name, name, loaded);
    LIST_PUSH(process->arena, &process->keys, (struct process_key){.name = name});
}

static struct loaded *map_file(struct process *process, struct load *load, const struct file *file)
{
    struct loaded *loaded = ARENA_NEW(process->arena, struct loaded);
    *loaded = (struct loaded){.file = file, .origin = file->folder, .via = VIA_DEFAULT};
    LIST_PUSH(process->arena, &load->loaded, loaded);
    struct id content = file_content_id(file);
    if (!id_map_get(&process->by_content, content)) {
        id_map_put(process->arena, &process->by_content, content, loaded);
        LIST_PUSH(process->arena, &process->keys, (struct process_key){.content = content});
    }
    if (!process->musl)
        remember_name(process, file->facts.soname, loaded);
    return loaded;
}

bool glibc_accepts(const struct object_facts *facts)
{
    uint8_t abi = facts->architecture.os_abi;
    return facts->kind == OBJECT_LIBRARY
        && (abi == ELFOSABI_SYSV || abi == ELFOSABI_LINUX
            || (abi == OS_ABI_ARM_EABI && facts->architecture.machine == EM_ARM));
}

/* musl checks next to nothing, and would even map code for another machine. */
static bool is_loadable(const struct process *process, const struct file *file,
                        const struct file *requester)
{
    const struct object_facts *facts = &file->facts;
    return (process->musl ? facts->kind != OBJECT_OTHER : glibc_accepts(facts))
        && architecture_compatible(&facts->architecture, &requester->facts.architecture);
}

static bool is_too_deep(const struct loaded *loaded)
{
    unsigned depth = 0;
    for (; loaded; loaded = loaded->needed_by)
        depth++;
    return depth > DEPENDENCY_DEPTH_LIMIT + 1; /* the root is not a dependency */
}

static const struct loaded *admit(struct process *process, struct load *load,
                                  struct dependency *dependency)
{
    const struct answer *answer = &dependency->answer;
    if (!answer->found || !is_loadable(process, answer->found, dependency->requester->file))
        return NULL;
    const struct loaded *earlier = id_map_get(&process->by_content, file_content_id(answer->found));
    if (earlier)
        return earlier;

    struct loaded *loaded = map_file(process, load, answer->found);
    loaded->needed_by = dependency->call ? NULL : dependency->requester;
    loaded->origin = answer->folder ? answer->folder : loaded->origin;
    loaded->via = answer->via;
    loaded->deferred = dependency_is_deferred(dependency);
    loaded->optional =
        dependency->requester->optional || (dependency->call && dependency->call->optional);
    load->too_deep |= is_too_deep(loaded);
    dependency->brought_it_in = true;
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

static struct dependency resolve(struct process *process, struct load *load,
                                 struct dependency dependency)
{
    const char *name = dependency.name;
    dependency.loaded = process->musl_itself && names_musl_itself(name)
                          ? process->musl_itself
                          : map_get(&process->by_name, name);
    if (dependency.loaded) {
        dependency.answer = (struct answer){.found = dependency.loaded->file, .via = VIA_LOADED};
    } else {
        struct query query = dependency_query(load, &dependency);
        struct ldso *ldso = process->ldso;
        dependency.answer = ldso->hooks->search ? ldso->hooks->search(ldso->context, &query)
                                                : search_run(ldso, &query);
        if (!dependency.answer.found && process->rescue && dependency.kind != DEPENDENCY_AUXILIARY)
            dependency.answer.found =
                process->rescue(process->ldso->context, query.requester->file, name);
        dependency.loaded = admit(process, load, &dependency);
        /* musl knows a file by its own name alone, and not by that of a link which led to it later.
         */
        if (dependency.loaded && !strchr(name, '/'))
            remember_name(process, process->musl ? dependency.loaded->file->name : name,
                          dependency.loaded);
    }
    if (dependency.loaded && !dependency.call && !process->musl)
        dependency.missing_version =
            newest_missing(view_facts(process->ldso->view, dependency.requester->file), name,
                           dependency.loaded->file);
    return dependency;
}

/* A filter's library goes in front of the filter, and so has its own needs met next. `first` is
 * the place in the load of the first file whose needs are still open. */
static void move_up(struct load *load, const struct loaded *loaded, size_t *first)
{
    for (size_t at = *first; at < load->loaded.count; at++) {
        struct loaded **items = load->loaded.items;
        struct loaded *moved = items[at];
        if (moved == loaded) {
            memmove(items + *first + 1, items + *first, (at - *first) * sizeof(struct loaded *));
            items[(*first)++] = moved;
            return;
        }
    }
}

static void ask_for(struct process *process, struct load *load, size_t requester_at,
                    enum dependency_kind kind, size_t *next)
{
    struct loaded *requester = load->loaded.items[requester_at];
    const struct object_facts *facts = view_facts(process->ldso->view, requester->file);
    const struct strings *const names[] = {&facts->needed, &facts->filters, &facts->auxiliaries};
    LIST_EACH (name, names[kind]) {
        struct dependency dependency =
            resolve(process, load,
                    (struct dependency){.requester = requester, .name = *name, .kind = kind});
        LIST_PUSH(process->arena, &load->dependencies, dependency);
        if (dependency.loaded)
            LIST_PUSH(process->arena, &requester->needs, dependency.loaded);
        if (kind != DEPENDENCY_NEEDED)
            move_up(load, dependency.loaded, next);
    }
}

/* Breadth first, as both loaders go, from the file at `from` on. musl has no filters. */
static void meet_needs(struct process *process, struct load *load, size_t from)
{
    for (size_t at = from; at < load->loaded.count && !load->too_deep; at++) {
        size_t next = at + 1;
        ask_for(process, load, at, DEPENDENCY_NEEDED, &next);
        if (!process->musl) {
            ask_for(process, load, at, DEPENDENCY_FILTER, &next);
            ask_for(process, load, at, DEPENDENCY_AUXILIARY, &next);
        }
    }
}

static void open_any(struct process *process, struct load *load, const struct loaded *caller,
                     const struct dlopen_call *call)
{
    struct dependency question = {
        .requester = caller, .name = call->names.items[0], .kind = DEPENDENCY_DLOPEN, .call = call};
    struct dependency dependency = resolve(process, load, question);
    for (size_t i = 1; !dependency.loaded && i < call->names.count; i++) {
        question.name = call->names.items[i];
        struct dependency other = resolve(process, load, question);
        dependency = other.loaded ? other : dependency;
    }
    LIST_PUSH(process->arena, &load->dependencies, dependency);
}

/* A caller's names are all looked up before their needs are met, since it may open them in any
 * order and so cannot count on one to bring in another. */
void process_follow_dlopen(struct process *process, struct load *load)
{
    const struct ldso *ldso = process->ldso;
    for (size_t i = 0; i < load->loaded.count; i++) {
        const struct loaded *caller = load->loaded.items[i];
        const struct dlopen_calls *calls = ldso->hooks->dlopen_calls(ldso->context, caller->file);
        size_t first_new = load->loaded.count;
        LIST_EACH (call, calls)
            open_any(process, load, caller, call);
        meet_needs(process, load, first_new);
    }
}

void process_open(struct process *process, const struct file *file, struct load *load)
{
    *load = (struct load){.process = process};
    load->root = map_file(process, load, file);
    meet_needs(process, load, 0);
}

bool process_would_use_musl(const struct ldso *ldso, const struct file *first)
{
    const struct object_facts *facts = &first->facts;
    if (!ldso->host)
        return view_platform(ldso->view).musl;
    return facts->interpreter ? text_starts(path_name(facts->interpreter), "ld-musl-")
                              : file_is_built_for_musl(first);
}

static void start_program(struct process *process, const struct file *file)
{
    const struct ldso *ldso = process->ldso;
    struct loaded *program = map_file(process, &process->startup, file);
    const struct disk *disk = ldso->host ? ldso->host->disk : NULL;
    const char *real =
        disk && file->is_link ? disk->resolve(disk, file->disk_path, process->arena) : NULL;
    /* Only a program's $ORIGIN follows links. An edit would make the link a file of its own. */
    if (real && (file->link_to || !view_edits(ldso->view, file)))
        program->origin = path_folder(process->arena, real);
    process->program = process->startup.root = program;
}

/* The loader is in the process before anything else, and answers to its own name. */
static void start_loader(struct process *process, const struct file *first)
{
    const char *own = process->program ? first->facts.interpreter : NULL;
    const char *path =
        own ? own : host_loader_path(&first->facts.architecture, process->musl, process->arena);
    const struct file *file = path ? view_find_path(process->ldso->view, path) : NULL;
    if (file && is_loadable(process, file, first)) {
        const struct loaded *loaded = map_file(process, &process->startup, file);
        process->musl_itself = process->musl ? loaded : NULL;
    } else if (own) {
        LIST_PUSH(process->arena, &process->startup.dependencies,
                  (struct dependency){.requester = process->program, .name = own});
    }
}

/* Any program that opens a library has the C library, and an interpreter has the rest of it too. */
static void presume_c_library(struct process *process, const struct file *first)
{
    static const char *const names[] = {"libc.so.6", "libm.so.6", "libpthread.so.0", "libdl.so.2",
                                        "libutil.so.1"};
    struct file program = {.facts.architecture = first->facts.architecture};
    struct query query = {.requester = &(struct loaded){.file = &program}};
    for (size_t i = 0; !process->musl && i < ARRAY_COUNT(names); i++) {
        query.name = names[i];
        const struct file *found = search_run(process->ldso, &query).found;
        if (found) {
            LIST_PUSH(process->arena, &process->presumed, found);
            LIST_PUSH(process->arena, &process->global, found);
        }
    }
}

void process_start_empty(struct process *process, struct ldso *ldso, bool musl, struct arena *arena)
{
    *process =
        (struct process){.ldso = ldso, .arena = arena, .musl = musl, .startup.process = process};
}

void process_start(struct process *process, struct ldso *ldso, const struct file *first,
                   struct arena *arena)
{
    process_start_with_rescue(process, ldso, first, NULL, arena);
}

void process_start_with_rescue(struct process *process, struct ldso *ldso, const struct file *first,
                               process_rescue *rescue, struct arena *arena)
{
    process_start_empty(process, ldso, process_would_use_musl(ldso, first), arena);
    process->rescue = rescue;
    if (first->facts.kind == OBJECT_PROGRAM)
        start_program(process, first);
    if (ldso->host)
        start_loader(process, first);
    meet_needs(process, &process->startup, 0);
    LIST_EACH (loaded, &process->startup.loaded)
        LIST_PUSH(arena, &process->global, (*loaded)->file);
    if (ldso->host && !process->program)
        presume_c_library(process, first);
}
