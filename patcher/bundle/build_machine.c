#include "patcher/bundle/build_machine.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"

static const struct disk *real_disk_of(const struct disk *disk)
{
    return ((const struct build_machine *)disk)->real_disk;
}

static bool is_folder_of_stubs(const char *path)
{
    return text_ends(path, "/stubs") || text_ends(path, "/stubs/") || text_equal(path, "stubs");
}

static enum disk_entry inspect(const struct disk *disk, const char *path)
{
    const struct disk *real = real_disk_of(disk);
    return is_folder_of_stubs(path) ? DISK_NOTHING : real->inspect(real, path);
}

static const struct file *read_library(const struct disk *disk, const char *path,
                                       struct arena *arena)
{
    const struct disk *real = real_disk_of(disk);
    const struct file *file = real->read_library(real, path, arena);
    const char *original = file ? real->resolve(real, path, arena) : NULL;
    return original
                && (is_folder_of_stubs(file->folder)
                    || is_folder_of_stubs(path_folder(arena, original)))
             ? NULL
             : file;
}

struct build_machine *build_machine_start(const struct disk *disk, const struct bundling *options,
                                          struct arena *arena)
{
    struct build_machine *machine = ARENA_NEW(arena, struct build_machine);
    *machine = (struct build_machine){.disk = *disk, .real_disk = disk, .arena = arena};
    machine->disk.inspect = inspect;
    machine->disk.read_library = read_library;
    struct host *host = &machine->host;
    host_read(host, &machine->disk, arena);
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
    machine->world = world_of_installed(&machine->atlas, host);
    return machine;
}

static const struct file *assume_nothing(void *context, const struct file *requester,
                                         const char *folder, const char *name)
{
    (void)context;
    (void)requester;
    (void)folder;
    (void)name;
    return NULL;
}

struct ldso *build_machine_loader(struct build_machine *machine, const struct view *wheel,
                                  struct ldso_hooks hooks, void *context)
{
    struct arena *arena = machine->arena;
    struct {
        struct ldso ldso;
        struct view view;
        struct ldso_hooks hooks;
    } *whole = arena_alloc(arena, 1, sizeof *whole);
    whole->view = (struct view){.world = machine->world, .arena = arena};
    for (struct file_cursor it = view_all_files(wheel); file_cursor_next(&it);)
        view_apply(&whole->view, (struct edit){.kind = EDIT_ADD_FILE, .file = it.file});
    whole->hooks = hooks;
    whole->hooks.assumed_in = assume_nothing;
    whole->ldso = (struct ldso){.view = &whole->view,
                                .host = &machine->host,
                                .hooks = &whole->hooks,
                                .context = context,
                                .arena = arena};
    return &whole->ldso;
}

static const struct file *if_usable(const struct file *found, const struct query *query)
{
    return found && found->facts.kind == OBJECT_LIBRARY
                && architecture_compatible(&found->facts.architecture,
                                           &query->requester->file->facts.architecture)
             ? found
             : NULL;
}

/* A file that is reached through a link, or added to the wheel, was built for the folder that it
 * really lies in. A library's parts lie beside it, and its program often supplies the path. */
static const struct file *find_from_home(struct ldso *loader, const struct query *query)
{
    const struct disk *disk = loader->host->disk;
    struct loaded at_home = *query->requester;
    const char *path = at_home.file->disk_path;
    path = path ? disk->resolve(disk, path, loader->arena) : NULL;
    if (!path)
        return NULL;
    at_home.origin = path_folder(loader->arena, path);
    const struct file *found = search_path_of(loader, query, &at_home).found;
    return found || !query->opened ? found : view_find(loader->view, at_home.origin, query->name);
}

struct candidates build_machine_find(struct ldso *loader, const struct query *query)
{
    struct answer answer = search_run(loader, query);
    answer.found = if_usable(answer.found, query);
    if (strchr(query->name, '/') || (answer.found && answer.path_owner))
        return (struct candidates){answer.found, answer};

    const struct file *linked = search_path_of(loader, query, query->requester).found;
    linked = linked ? linked : find_from_home(loader, query);
    bool is_from_environment = answer.found && answer.via == VIA_ENVIRONMENT;
    for (const struct loaded *user = query->requester->needed_by;
         user && !linked && !is_from_environment; user = user->needed_by)
        linked = search_path_of(loader, query, user).found;
    return (struct candidates){if_usable(linked, query), answer};
}

static void add_all(struct strings *folders, struct strings more, struct arena *arena)
{
    LIST_EACH (folder, &more)
        if (**folder)
            strings_add_once(arena, folders, *folder);
}

struct strings build_machine_folders(struct ldso *loader, const struct query *query)
{
    struct arena *arena = loader->arena;
    const struct architecture *architecture = &query->requester->file->facts.architecture;
    struct strings folders = {0};
    for (const struct loaded *at = query->requester; at; at = at->needed_by)
        add_all(&folders, at->file->search_path.entries, arena);
    add_all(&folders, strings_split(arena, loader->host->library_path, ':'), arena);
    add_all(&folders, host_default_folders(loader->host, architecture, query->musl, arena), arena);
    return folders;
}

const char *build_machine_original(const struct build_machine *machine, const struct file *file)
{
    const char *original = machine->disk.resolve(&machine->disk, file->disk_path, machine->arena);
    return original ? original : file->disk_path;
}
