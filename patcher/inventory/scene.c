#include "patcher/inventory/scene.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/inventory/folder_walk.h"

/* Stands in the caches for "looked, and nothing is there". */
static const char ABSENT[] = "";

static struct linkage linkage_of_facts(const struct object_facts *facts, struct arena *arena)
{
    const char *path = facts->runpath ? facts->runpath : facts->rpath;
    struct linkage linkage = {.tag = PATH_TAG_NONE};
    if (path)
        linkage.tag = facts->runpath ? PATH_TAG_RUNPATH : PATH_TAG_RPATH;
    if (path && *path)
        linkage.entries = strings_split(arena, path, ':');
    return linkage;
}

bool object_path_is_edited(const struct object *object)
{
    const struct strings *now = &object->linkage.entries;
    const struct strings *before = &object->original.entries;
    bool same = object->linkage.tag == object->original.tag && now->count == before->count;
    for (size_t i = 0; same && i < now->count; i++)
        same = text_equal(now->items[i], before->items[i]);
    return !same;
}

bool object_is_edited(const struct object *object)
{
    return object->linkage.stack_cleared || object_path_is_edited(object);
}

bool object_wants_executable_stack(const struct object *object)
{
    const struct object_facts *facts = &object->binary->facts;
    const struct known_architecture *known = architecture_find(&facts->architecture);
    return facts->kind == OBJECT_LIBRARY && !object->linkage.stack_cleared
        && (facts->stack == STACK_EXECUTABLE
            || (facts->stack == STACK_UNSTATED && known && known->stack_defaults_to_executable));
}

struct object *object_real(struct object *object)
{
    return object->link_to ? object->link_to : object;
}

static struct object *object_new(struct arena *arena, enum origin origin, struct binary *binary,
                                 const char *path)
{
    struct object *object = ARENA_NEW(arena, struct object);
    *object = (struct object){.origin = origin,
                              .binary = binary,
                              .path = path,
                              .folder = path_folder(arena, path),
                              .name = path_name(path),
                              .linkage = linkage_of_facts(&binary->facts, arena)};
    object->original = object->linkage;
    return object;
}

struct object *scene_invent(struct scene *scene, enum origin origin, const char *path,
                            const struct architecture *architecture)
{
    struct binary *binary = ARENA_NEW(scene->arena, struct binary);
    binary->name = path;
    if (architecture) {
        binary->facts.architecture = *architecture;
        binary->facts.kind = OBJECT_LIBRARY;
    }
    return object_new(scene->arena, origin, binary, path);
}

static struct packages packages_named(const struct scene *scene, const char *name)
{
    const struct packages *found = map_get(&scene->by_package_name, name);
    return found ? *found : (struct packages){0};
}

struct package *scene_add_package(struct scene *scene, struct distribution *distribution)
{
    struct arena *arena = scene->arena;
    struct package *package = ARENA_NEW(arena, struct package);
    *package = (struct package){.name = distribution->metadata.name, .distribution = distribution};
    package->index = scene->packages.count;
    LIST_PUSH(arena, &scene->packages, package);
    struct packages *namesakes = ARENA_NEW(arena, struct packages);
    *namesakes = packages_named(scene, package->name);
    LIST_PUSH(arena, namesakes, package);
    map_put(arena, &scene->by_package_name, package->name, namesakes);
    return package;
}

static struct package *package_of(struct scene *scene, struct distribution *distribution)
{
    struct packages namesakes = packages_named(scene, distribution->metadata.name);
    LIST_EACH (package, &namesakes)
        if ((*package)->distribution == distribution)
            return *package;
    return scene_add_package(scene, distribution);
}

struct object *scene_add(struct scene *scene, enum origin origin, struct binary *binary,
                         const char *path)
{
    struct arena *arena = scene->arena;
    struct object *object = object_new(arena, origin, binary, path);
    object->index = scene->objects.count;
    LIST_PUSH(arena, &scene->objects, object);
    map_put(arena, &scene->by_path, path, object);
    if (!map_get(&scene->by_name, object->name))
        map_put(arena, &scene->by_name, object->name, ARENA_NEW(arena, struct objects));
    struct objects *namesakes = map_get(&scene->by_name, object->name);
    LIST_PUSH(arena, namesakes, object);
    object->package = package_of(scene, binary->owner);
    LIST_PUSH(arena, &object->package->objects, object);

    /* The folder may be one that the plan, or an installer, has yet to create. */
    if (!binary->path && !scene->wheel)
        for (const char *folder = object->folder; !folder_exists(folder);
             folder = path_folder(arena, folder))
            strings_add_once(arena, &scene->planned_folders, folder);
    return object;
}

void scene_truncate(struct scene *scene, size_t count)
{
    while (scene->objects.count > count) {
        struct object *object = scene->objects.items[--scene->objects.count];
        struct objects *namesakes = map_get(&scene->by_name, object->name);
        namesakes->count--;
        object->package->objects.count--;
        map_put(scene->arena, &scene->by_path, object->path, NULL);
    }
}

/* NULL if it is not on the disk. */
static const char *resolve_on_disk(struct scene *scene, const char *folder)
{
    struct arena *arena = scene->arena;
    const char *real = map_get(&scene->real_folders, folder);
    if (!real) {
        real = scene->wheel ? path_fold(arena, folder) : path_resolve(arena, folder);
        if (!real || (!scene->wheel && !folder_exists(real)))
            real = ABSENT;
        map_put(arena, &scene->real_folders, arena_string(arena, folder), real);
    }
    return real == ABSENT ? NULL : real;
}

const char *scene_resolve_folder(struct scene *scene, const char *folder)
{
    const char *real = resolve_on_disk(scene, folder);
    if (real || scene->planned_folders.count == 0)
        return real;
    /* The kernel cannot walk into, or out of, a folder that is not there yet. */
    struct arena scratch = {0};
    const char *folded = path_fold(&scratch, folder);
    LIST_EACH (planned, &scene->planned_folders) {
        if (text_equal(*planned, folded))
            real = *planned;
        else if (!real && path_inside(*planned, folder))
            real = resolve_on_disk(scene, folded);
    }
    arena_release(&scratch);
    return real;
}

static const void *read_host_file(struct scene *scene, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return ABSENT;
    struct binary *binary = binary_from_disk(NULL, path, scene->arena);
    return binary ? object_new(scene->arena, ORIGIN_HOST, binary, path)
                  : scene_invent(scene, ORIGIN_OBSTACLE, path, NULL);
}

struct object *scene_find(struct scene *scene, const char *folder, const char *name)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s", text_equal(folder, "/") ? "" : folder, name);
    if ((size_t)length >= sizeof path)
        return NULL;
    const void *found = map_get(&scene->by_path, path);
    if (!found && !scene->wheel && !(found = map_get(&scene->host_files, path))) {
        const char *key = arena_string(scene->arena, path);
        found = read_host_file(scene, key);
        map_put(scene->arena, &scene->host_files, key, found);
    }
    return found == ABSENT ? NULL : (struct object *)found;
}

struct object *scene_find_path(struct scene *scene, const char *path)
{
    const char *folder = scene_resolve_folder(scene, path_folder(scene->arena, path));
    return folder ? scene_find(scene, folder, path_name(path)) : NULL;
}

struct objects scene_named(const struct scene *scene, const char *name)
{
    const struct objects *found = map_get(&scene->by_name, name);
    return found ? *found : (struct objects){0};
}

bool scene_judges(const struct scene *scene, const struct object *object)
{
    const struct target *target = object->binary->target;
    if (scene->wheel)
        return target == scene->wheel;
    return target && target->root && !target->context_only;
}

bool object_is_outside_site(const struct scene *scene, const struct object *object)
{
    return scene->wheel ? !object->halves : text_starts(object->binary->name, "../");
}

bool packages_can_meet(const struct package *a, const struct package *b)
{
    const char *first = a->distribution->target->python_folder;
    const char *second = b->distribution->target->python_folder;
    /* Debian's plain "python3" serves whichever version the system has. */
    return !first || !second || text_equal(first, second) || text_equal(first, "python3")
        || text_equal(second, "python3");
}

struct package *scene_find_package(const struct scene *scene, const struct package *seeker,
                                   const char *name)
{
    struct package *found = NULL;
    struct packages namesakes = packages_named(scene, name);
    LIST_EACH (item, &namesakes) {
        struct package *package = *item;
        if (package->distribution->improvised || !packages_can_meet(seeker, package))
            continue;
        if (text_equal(package->distribution->target->environment,
                       seeker->distribution->target->environment))
            return package;
        found = found ? found : package;
    }
    return found;
}

static bool packages_contain(const struct packages *list, const struct package *package)
{
    LIST_EACH (item, list)
        if (*item == package)
            return true;
    return false;
}

/* A package to visit, with one of the extras asked of it or NULL. */
struct visit {
    struct package *package;
    const char *extra;
};

struct visits {
    LIST_OF(struct visit);
};

static void visit_once(struct arena *arena, struct visits *visits, struct visit visit)
{
    LIST_EACH (earlier, visits)
        if (earlier->package == visit.package && text_equal(earlier->extra, visit.extra))
            return;
    LIST_PUSH(arena, visits, visit);
}

const struct packages *scene_related(struct scene *scene, struct package *package)
{
    if (package->related.count)
        return &package->related;
    struct arena *arena = scene->arena;
    struct visits visits = {0};
    visit_once(arena, &visits, (struct visit){package, NULL});
    for (size_t i = 0; i < visits.count; i++) {
        struct visit visit = visits.items[i];
        if (!packages_contain(&package->related, visit.package))
            LIST_PUSH(arena, &package->related, visit.package);
        LIST_EACH (wanted, &visit.package->distribution->metadata.requirements) {
            if (wanted->never_on_linux || !text_equal(wanted->extra, visit.extra))
                continue;
            struct package *next = scene_find_package(scene, package, wanted->name);
            if (!next)
                continue;
            visit_once(arena, &visits, (struct visit){next, NULL});
            LIST_EACH (extra, &wanted->extras)
                visit_once(arena, &visits, (struct visit){next, *extra});
        }
    }
    return &package->related;
}

bool scene_relates(struct scene *scene, struct package *package, const struct package *other)
{
    return packages_contain(scene_related(scene, package), other);
}
