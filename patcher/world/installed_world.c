/* The world of the installed targets, on this host. */
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/world/world.h"
#include "wheel/limits.h"
#include "wheel/metadata/record.h"

/* Stands in the memory for "looked, and nothing is there". */
static const char ABSENT[] = "";

enum { QUESTIONS_BEFORE_LISTING = 32 };

struct listing {
    size_t questions;
    struct map names;
};

struct disk_memory {
    struct map folders, files, listings;
};

struct installed_world {
    struct world world;
    struct file_index index;
    struct disk_memory *memory;
};

static struct disk_memory *memory_of(const struct world *world)
{
    return ((const struct installed_world *)world)->memory;
}

static bool has_target(const struct world *world, const struct target *target)
{
    return target->root || world->wheel_site;
}

static bool holds(const struct world *world, const struct file *file)
{
    (void)world;
    (void)file;
    return true;
}

static bool judges(const struct world *world, const struct target *target)
{
    (void)world;
    return target->root && !target->context_only;
}

static bool is_in_site(const struct file *file)
{
    return !text_starts(file->listed_name, "../");
}

static const char *resolve_folder(const struct world *world, const char *folder)
{
    const struct disk *disk = world->host->disk;
    struct map *known = &memory_of(world)->folders;
    const char *real = map_get(known, folder);
    if (!real) {
        real = disk->inspect(disk, folder) == DISK_FOLDER
                 ? disk->resolve(disk, folder, world->arena)
                 : NULL;
        map_put(world->arena, known, arena_string(world->arena, folder), real ? real : ABSENT);
    }
    return real == ABSENT ? NULL : real;
}

static const struct file *find_outside_index(const struct world *world, const char *path)
{
    const struct disk *disk = world->host->disk;
    struct map *known = &memory_of(world)->files;
    const void *file = map_get(known, path);
    if (!file) {
        const char *key = arena_string(world->arena, path);
        file = disk->read_library(disk, key, world->arena);
        map_put(world->arena, known, key, file ? file : ABSENT);
    }
    return file == ABSENT ? NULL : file;
}

/* A folder that is asked about often is listed once, in place of a system call for each name. */
static bool may_hold(const struct world *world, const char *folder, const char *name)
{
    const struct disk *disk = world->host->disk;
    struct map *listings = &memory_of(world)->listings;
    struct listing *listing = map_get(listings, folder);
    if (!listing)
        listing =
            map_ensure(world->arena, listings, arena_string(world->arena, folder), sizeof *listing);
    if (++listing->questions == QUESTIONS_BEFORE_LISTING) {
        struct strings names = disk->list(disk, folder, world->arena);
        LIST_EACH (listed, &names)
            map_add(world->arena, &listing->names, *listed);
        const struct files *placed = file_index_find(world->index, BY_FOLDER, folder);
        for (size_t i = 0; names.count && i < placed->count; i++)
            map_add(world->arena, &listing->names, placed->items[i]->name);
    }
    return listing->names.count == 0 || map_get(&listing->names, name);
}

static bool is_taken(const struct world *world, const struct file *file)
{
    return world->host->disk->inspect(world->host->disk, file->path) != DISK_NOTHING;
}

static void add_roots_of(struct strings *roots, const struct target *target, struct arena *arena)
{
    if (target->type == TARGET_SITE)
        strings_add_once(arena, roots, target->root);
    LIST_EACH (root, &target->import_roots)
        strings_add_once(arena, roots, *root);
}

static struct strings import_roots(const struct world *world, const struct target *target)
{
    struct strings roots = {0};
    /* Its own environment comes first, and a plain folder is taken to be on sys.path itself. */
    for (int is_own = 1; is_own >= 0; is_own--)
        LIST_EACH (other, world->targets)
            if (targets_can_meet(target, *other)
                && targets_share_environment(target, *other) == is_own)
                add_roots_of(&roots, *other, world->arena);
    bool is_under_one = !target->root;
    LIST_EACH (root, &roots)
        is_under_one = is_under_one || path_inside(*root, target->root);
    if (!is_under_one) {
        bool is_package =
            world->host->disk->inspect(world->host->disk,
                                       path_join(world->arena, target->root, "__init__.py"))
            == DISK_FILE;
        LIST_PUSH(world->arena, &roots,
                  is_package ? path_folder(world->arena, target->root) : target->root);
    }
    return roots;
}

static bool read_text(const struct world *world, const char *path, size_t limit, struct buffer *out)
{
    return world->host->disk->read_bytes(world->host->disk, path, limit, out);
}

static struct strings list_scripts(const struct world *world,
                                   const struct distribution *distribution)
{
    struct strings paths = {0};
    struct buffer text = {0};
    struct record record = {0};
    if (distribution->record && read_text(world, distribution->record, METADATA_SIZE_LIMIT, &text))
        record_parse(&record, buffer_slice(&text), world->arena);
    LIST_EACH (row, &record)
        if (text_ends(row->path, ".py") && row->path[0] != '.')
            LIST_PUSH(
                world->arena, &paths,
                path_join(world->arena, path_folder(world->arena, distribution->info), row->path));
    buffer_release(&text);
    return paths;
}

static struct marker_environment marker_environment(const struct world *world,
                                                    const struct target *target)
{
    const struct target *site = target->root ? target : world->wheel_site;
    return python_marker_environment(site->python_folder, world->host->architecture, world->arena);
}

static const struct world_operations OPERATIONS = {
    has_target, holds,    judges,       is_in_site, resolve_folder, find_outside_index,
    may_hold,   is_taken, import_roots, read_text,  list_scripts,   marker_environment};

static void add(struct installed_world *self, const struct file *file)
{
    struct arena *arena = self->world.arena;
    if (file_index_find(&self->index, BY_PATH, file->path)->count)
        return;
    file_index_add(&self->index, file, arena);
    if (file->owner)
        LIST_PUSH(arena, &self->world.files, file);
    if (!file->disk_path)
        world_note_unborn_folders(&self->world, file, &self->index, arena);
}

static void install_wheel(struct installed_world *self, const struct target *wheel)
{
    struct arena *arena = self->world.arena;
    const struct target *site = self->world.wheel_site;
    const char *root = site->root;
    if (site->prefix) {
        const char *half = wheel->wheel.purelib == PURELIB_TRUE ? "lib" : "lib64";
        const char *own =
            resolve_folder(&self->world, arena_printf(arena, "%s/%s/%s/%s", site->prefix, half,
                                                      site->python_folder, path_name(root)));
        root = own && path_inside(site->prefix, own) ? own : root;
    }
    struct files placed = wheel_place(wheel, site->prefix ? site->prefix : root, root, arena);
    LIST_EACH (file, &placed)
        add(self, *file);
}

const struct world *world_of_installed(struct atlas *atlas, const struct host *host)
{
    struct installed_world *self = ARENA_NEW(atlas->arena, struct installed_world);
    self->memory = ARENA_NEW(atlas->arena, struct disk_memory);
    self->world = (struct world){.operations = &OPERATIONS,
                                 .arena = atlas->arena,
                                 .targets = &atlas->targets,
                                 .index = &self->index,
                                 .distributions = &atlas->distributions,
                                 .host = host};
    LIST_EACH (item, &atlas->targets) {
        const struct target *target = *item;
        if (!self->world.wheel_site && target->type == TARGET_SITE)
            self->world.wheel_site = target;
        for (size_t i = 0; target->root && i < target->files.count; i++)
            add(self, target->files.items[i]);
    }
    LIST_EACH (target, &atlas->targets)
        if (self->world.wheel_site && !(*target)->root && !(*target)->failure)
            install_wheel(self, *target);
    return &self->world;
}
