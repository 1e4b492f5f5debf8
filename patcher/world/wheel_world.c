/* The world of one wheel: it and the other targets, under a prefix that exists nowhere. */
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/world/requirements.h"
#include "patcher/world/world.h"

/* Two levels deep, so that an entry which climbs out of the prefix finds nothing. */
#define IMAGINED_PREFIX "/<system>/<prefix>"

/* Every target, placed in one site folder. The wheels for one Python share it. */
struct layout {
    struct file_index index;
    struct id_map by_target; /* to `struct files` */
    struct map scripts;      /* from a path to `struct scripts`, once one is asked for */
    bool knows_scripts;
    struct targets folders; /* those that are not wheels */
};

struct script {
    const struct target *target;
    size_t member;
};

struct scripts {
    LIST_OF(struct script);
};

struct wheel_memory {
    struct layout *layout;
    struct map folded_folders;
    struct id_map required_targets; /* once asked for */
    struct id_map company;          /* by target: whether it can be installed beside the wheel */
    struct map member_paths;        /* the wheel's members and their folders, once asked for */
};

struct wheel_world {
    struct world world;
    struct wheel_memory *memory;
};

static const struct wheel_world *whole(const struct world *world)
{
    return (const struct wheel_world *)world;
}

static bool has_target(const struct world *world, const struct target *target)
{
    static const bool answers[] = {false, true};
    /* A package outside its site folder has no place that a wheel could count on. */
    if (target == world->wheel || target->failure || target->type != TARGET_WHEEL)
        return !target->failure && !target->is_extension;
    struct id_map *company = &whole(world)->memory->company;
    if (!id_map_get(company, ID(target))) {
        struct arena scratch = {0};
        id_map_put(world->arena, company, ID(target),
                   &answers[wheels_can_coexist(&world->wheel->wheel, &target->wheel, &scratch)]);
        arena_release(&scratch);
    }
    return *(const bool *)id_map_get(company, ID(target));
}

static bool is_required(const struct world *world, const struct target *target)
{
    struct id_map *targets = &whole(world)->memory->required_targets;
    if (targets->count == 0) {
        struct arena scratch = {0};
        struct requirements requirements = {.world = world, .arena = &scratch};
        const struct distributions *required =
            requirements_closure(&requirements, world->wheel->distributions.items[0]);
        LIST_EACH (distribution, required)
            id_map_add(world->arena, targets, ID((*distribution)->target));
        arena_release(&scratch);
    }
    return id_map_get(targets, ID(target)) != NULL;
}

/* Where two would write one path, as the builds for two majors do, the required one has it. */
static int claim_of(const struct world *world, const struct file *file)
{
    if (file->target == world->wheel)
        return 3;
    if (!has_target(world, file->target))
        return 0;
    return is_required(world, file->target) ? 2 : 1;
}

static bool holds(const struct world *world, const struct file *file)
{
    const struct files *rivals = file_index_find(world->index, BY_PATH, file->path);
    if (rivals->count == 1)
        return has_target(world, file->target);
    const struct file *winner = NULL;
    int best = 0;
    LIST_EACH (rival, rivals) {
        int claim = claim_of(world, *rival);
        winner = claim > best ? *rival : winner;
        best = MAX_OF(best, claim);
    }
    return winner == file;
}

static bool judges(const struct world *world, const struct target *target)
{
    return target == world->wheel;
}

static bool is_in_site(const struct file *file)
{
    return file->schemes != 0;
}

static const char *resolve_folder(const struct world *world, const char *folder)
{
    struct map *known = &whole(world)->memory->folded_folders;
    const char *folded = map_get(known, folder);
    if (!folded) {
        folded = path_fold(world->arena, folder);
        map_put(world->arena, known, arena_string(world->arena, folder), folded);
    }
    return folded;
}

static const struct file *find_outside_index(const struct world *world, const char *path)
{
    (void)world;
    (void)path;
    return NULL;
}

static bool may_hold(const struct world *world, const char *folder, const char *name)
{
    (void)world;
    (void)folder;
    (void)name;
    return true;
}

static bool is_taken(const struct world *world, const struct file *file)
{
    const struct wheel *wheel = &world->wheel->wheel;
    struct map *paths = &whole(world)->memory->member_paths;
    for (size_t i = paths->count ? wheel->member_count : 0; i < wheel->member_count; i++) {
        const char *path = path_fold(world->arena, wheel->members[i].name);
        while (map_add(world->arena, paths, path))
            path = path_folder(world->arena, path);
    }
    return map_get(paths, file->listed_name) != NULL;
}

static struct strings import_roots(const struct world *world, const struct target *target)
{
    (void)target;
    struct strings roots = {0};
    LIST_PUSH(world->arena, &roots, world->site);
    return roots;
}

/* NULL unless the member is Python source that goes to site-packages. */
static const char *script_path(const struct world *world, const struct wheel_member *member)
{
    bool is_in_site = member->scheme == SCHEME_ROOT || member->scheme == SCHEME_PURELIB
                   || member->scheme == SCHEME_PLATLIB;
    return is_in_site && text_ends(member->name, ".py")
             ? path_join(world->arena, world->site, member->installed_name)
             : NULL;
}

static const struct scripts *scripts_at(const struct world *world, const char *path)
{
    struct layout *layout = whole(world)->memory->layout;
    for (size_t t = 0; !layout->knows_scripts && t < world->targets->count; t++) {
        const struct target *target = world->targets->items[t];
        for (size_t i = 0; i < target->wheel.member_count; i++) {
            const char *own = script_path(world, &target->wheel.members[i]);
            struct scripts *scripts =
                own ? map_ensure(world->arena, &layout->scripts, own, sizeof *scripts) : NULL;
            if (scripts)
                LIST_PUSH(world->arena, scripts, (struct script){target, i});
        }
    }
    layout->knows_scripts = true;
    return map_get(&layout->scripts, path);
}

static bool read_text(const struct world *world, const char *path, size_t limit, struct buffer *out)
{
    const struct scripts *scripts = scripts_at(world, path);
    const struct script *best = NULL;
    for (size_t i = 0; scripts && i < scripts->count; i++)
        if (best ? scripts->items[i].target == world->wheel
                 : has_target(world, scripts->items[i].target))
            best = &scripts->items[i];
    struct error ignored;
    if (best)
        return wheel_read_member(&best->target->wheel, best->member, limit, out, &ignored);

    const char *name = path_inside(world->site, path);
    const struct targets *folders = &whole(world)->memory->layout->folders;
    LIST_EACH (folder, folders)
        if (name
            && REAL_DISK.read_bytes(&REAL_DISK, path_join(world->arena, (*folder)->root, name),
                                    limit, out))
            return true;
    return false;
}

static struct strings list_scripts(const struct world *world,
                                   const struct distribution *distribution)
{
    struct strings paths = {0};
    const struct wheel *wheel = &distribution->target->wheel;
    for (size_t i = 0; i < wheel->member_count; i++) {
        const char *path = script_path(world, &wheel->members[i]);
        if (path)
            LIST_PUSH(world->arena, &paths, path);
    }
    return paths;
}

static struct marker_environment marker_environment(const struct world *world,
                                                    const struct target *target)
{
    (void)target;
    return python_marker_environment(
        world->python_folders.count == 1 ? world->python_folders.items[0] : NULL,
        world->platform.architecture, world->arena);
}

static const struct world_operations OPERATIONS = {
    has_target, holds,    judges,       is_in_site, resolve_folder, find_outside_index,
    may_hold,   is_taken, import_roots, read_text,  list_scripts,   marker_environment};

/* Nothing says which site folder such files will go to. */
static struct files folder_place(const struct target *folder, const char *site, struct arena *arena)
{
    struct files placed = {0};
    LIST_EACH (file, &folder->files) {
        struct file *copy = ARENA_NEW(arena, struct file);
        *copy = **file;
        const char *name = copy->record_name ? copy->record_name : copy->listed_name;
        file_set_place(copy, path_fold(arena, path_join(arena, site, name)), arena);
        if (!path_inside(IMAGINED_PREFIX, copy->path))
            continue;
        copy->schemes = path_inside(site, copy->path) ? IN_EITHER : 0;
        copy->link_to = NULL;
        LIST_PUSH(arena, &placed, copy);
    }
    return placed;
}

static struct layout *layout_of(struct atlas *atlas, const char *site)
{
    struct arena *arena = atlas->arena;
    struct layout *layout = map_ensure(arena, &atlas->layouts, site, sizeof *layout);
    if (layout->by_target.count)
        return layout;
    LIST_EACH (target, &atlas->targets) {
        if ((*target)->failure)
            continue;
        if ((*target)->root)
            LIST_PUSH(arena, &layout->folders, *target);
        struct files *placed =
            id_map_ensure(arena, &layout->by_target, ID(*target), sizeof *placed);
        *placed = (*target)->root ? folder_place(*target, site, arena)
                                  : wheel_place(*target, IMAGINED_PREFIX, site, arena);
        LIST_EACH (file, placed)
            file_index_add(&layout->index, *file, arena);
    }
    return layout;
}

const struct world *world_of_wheel(struct atlas *atlas, const struct target *wheel,
                                   const struct strings *python_folders)
{
    struct arena *arena = atlas->arena;
    struct wheel_world *self = ARENA_NEW(arena, struct wheel_world);
    struct world *world = &self->world;
    self->memory = ARENA_NEW(arena, struct wheel_memory);
    *world =
        (struct world){.operations = &OPERATIONS,
                       .arena = arena,
                       .targets = &atlas->targets,
                       .distributions = &atlas->distributions,
                       .wheel = wheel,
                       .platform = wheel_platform(&wheel->wheel),
                       .python_folders = wheel_python_folders(&wheel->wheel, python_folders, arena),
                       .prefix = IMAGINED_PREFIX};
    world->site = arena_printf(arena, "%s/lib/%s/site-packages", world->prefix,
                               world->python_folders.items[0]);

    const struct layout *layout = self->memory->layout = layout_of(atlas, world->site);
    world->index = &layout->index;

    const struct files *own = id_map_get(&layout->by_target, ID(wheel));
    LIST_EACH (file, own)
        if ((*file)->owner && holds(world, *file))
            LIST_PUSH(arena, &world->files, *file);
    return world;
}
