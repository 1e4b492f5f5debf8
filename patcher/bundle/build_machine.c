#include "patcher/bundle/build_machine.h"

#include "patcher/base/text.h"

static const struct dlopen_calls *no_calls(void *context, const struct file *file)
{
    static const struct dlopen_calls none;
    (void)context;
    (void)file;
    return &none;
}

static const struct file *no_promise(void *context, const struct file *requester,
                                     const char *folder, const char *name)
{
    (void)context;
    (void)requester;
    (void)folder;
    (void)name;
    return NULL;
}

void build_machine_start(struct build_machine *machine, const struct disk *disk,
                         const struct bundling *options, struct arena *arena)
{
    static const struct ldso_hooks hooks = {.dlopen_calls = no_calls, .assumed_in = no_promise};
    struct host *host = &machine->host;
    host_read(host, disk, arena);
    host->capability_folders = (struct strings){0};
    if (options->default_path) {
        host->default_path = options->default_path;
        host->library_path = NULL;
        host->cache = (struct ld_cache){0};
    }
    if (options->first_path)
        host->library_path = host->library_path ? arena_printf(arena, "%s:%s", options->first_path,
                                                               host->library_path)
                                                : options->first_path;
    atlas_start(&machine->atlas, &(struct targets){0}, arena);
    machine->view =
        (struct view){.world = world_of_installed(&machine->atlas, host), .arena = arena};
    machine->ldso =
        (struct ldso){.view = &machine->view, .host = host, .hooks = &hooks, .arena = arena};
}

static bool is_stub(const struct file *file)
{
    return file && text_ends(file->folder, "/stubs");
}

const struct file *build_machine_find(struct build_machine *machine, struct query query)
{
    const struct file *requester = query.requester->file;
    const struct file *found = search_run(&machine->ldso, &query).found;
    if (is_stub(found)) {
        query.besides = found;
        found = search_run(&machine->ldso, &query).found;
    }
    /* A library's parts lie beside it, and the program that uses it often supplies the path. */
    if (!found && query.opened && requester->kind == FILE_HOST)
        found = view_find(&machine->view, requester->folder, query.name);
    bool is_usable =
        found && !is_stub(found) && found->facts.kind == OBJECT_LIBRARY
        && architecture_compatible(&found->facts.architecture, &requester->facts.architecture);
    return is_usable ? found : NULL;
}

static void add_all(struct strings *folders, struct strings more, struct arena *arena)
{
    LIST_EACH (folder, &more)
        if (**folder)
            strings_add_once(arena, folders, *folder);
}

struct strings build_machine_folders(struct build_machine *machine, struct query query)
{
    struct arena *arena = machine->ldso.arena;
    const struct file *requester = query.requester->file;
    struct strings folders = {0};
    for (const struct loaded *at = query.requester; at; at = at->needed_by)
        if (at == query.requester || query.musl
            || (at->file->search_path.tag == PATH_TAG_RPATH
                && requester->search_path.tag != PATH_TAG_RUNPATH))
            add_all(&folders, at->file->search_path.entries, arena);
    add_all(&folders, strings_split(arena, machine->host.library_path, ':'), arena);
    add_all(&folders,
            host_default_folders(&machine->host, &requester->facts.architecture, query.musl, arena),
            arena);
    return folders;
}
