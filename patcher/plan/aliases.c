#include "patcher/plan/aliases.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/inventory/library_name.h"
#include "patcher/loader/cuda_major.h"
#include "patcher/loader/entries.h"

/* A folder that a distribution's alias can go in. */
struct place {
    const struct object *sponsor; /* a file of that distribution */
    const char *folder;           /* in the scene */
    const char *name;             /* the same, as the target calls it */
    unsigned halves;
};

static struct place place_beside(struct arena *arena, const struct object *file)
{
    return (struct place){file, file->folder, path_folder(arena, file->binary->name), file->halves};
}

static const char *forwards_to(const struct supply *supply)
{
    return supply->providers.count ? supply->providers.items[0]->name : supply->host_name;
}

/* By something that the scene does not hold: a member that is not ELF, or a dangling link. */
static bool is_taken(const struct scene *scene, const char *path, const char *name)
{
    struct stat status;
    if (!scene->wheel)
        return lstat(path, &status) == 0;
    const struct wheel *wheel = &scene->wheel->wheel;
    for (size_t i = 0; i < wheel->member_count; i++)
        if (path_inside(name, wheel->members[i].name))
            return true;
    return false;
}

static bool is_same_alias(const struct object *object, const struct place *place,
                          const struct supply *supply)
{
    return object->binary->is_forwarder && object->package == place->sponsor->package
        && text_equal(object->binary->facts.needed.items[0], forwards_to(supply));
}

static struct object *add_at(struct scene *scene, const struct place *place, const char *name,
                             const struct supply *supply)
{
    struct arena *arena = scene->arena;
    const char *path = path_join(arena, place->folder, name);
    struct object *existing = map_get(&scene->by_path, path);
    if (existing)
        return is_same_alias(existing, place, supply) ? existing : NULL;
    const char *file = path_fold(arena, path_join(arena, place->name, name));
    if (is_taken(scene, path, file))
        return NULL;

    const struct binary *sponsor = place->sponsor->binary;
    struct binary *binary = ARENA_NEW(arena, struct binary);
    *binary = (struct binary){.target = sponsor->target,
                              .owner = sponsor->owner,
                              .name = file,
                              .is_planned = true,
                              .is_forwarder = true,
                              .facts = {.architecture = sponsor->facts.architecture,
                                        .kind = OBJECT_LIBRARY,
                                        .soname = name}};
    LIST_PUSH(arena, &binary->facts.needed, forwards_to(supply));
    struct object *alias = scene_add(scene, ORIGIN_ALIAS, binary, path);
    alias->halves = place->halves;
    LIST_EACH (provider, &supply->providers) {
        const char *entry = entry_between(scene, place->folder, (*provider)->folder);
        binary->facts.version_definitions = (*provider)->binary->facts.version_definitions;
        if (entry) {
            LIST_PUSH(arena, &alias->linkage.entries, entry);
            alias->linkage.tag = PATH_TAG_RPATH;
        }
    }
    return alias;
}

struct object *alias_add_beside(struct scene *scene, const char *name, const struct supply *supply)
{
    struct place place = place_beside(scene->arena, supply->providers.items[0]);
    return add_at(scene, &place, name, supply);
}

/* uv refuses a wheel that has a folder among its scripts. */
static struct place parent_of_private_folder(const struct scene *scene, const struct object *file)
{
    if (!scene->wheel || file->halves)
        return place_beside(scene->arena, file);
    const char *member = file->binary->name;
    return (struct place){
        file, scene->site,
        arena_printf(scene->arena, "%.*s/platlib", (int)strcspn(member, "/"), member),
        HALF_PLATLIB};
}

/* Files of several distributions, or of several CUDA majors, can share a folder. They must not
 * share aliases. */
static const char *private_folder_name(struct loader *loader, struct object *file)
{
    struct arena *arena = loader->scene->arena;
    const struct package *package = file->package;
    bool is_plain = !package->distribution->improvised
                 && !package->name[strspn(package->name, "abcdefghijklmnopqrstuvwxyz0123456789-")];
    const char *name =
        is_plain ? arena_printf(arena, ALIAS_FOLDER "-%s", package->name) : ALIAS_FOLDER;
    unsigned major = cuda_major_of(loader, file);
    LIST_EACH (sibling, &package->objects)
        if (major && (*sibling)->origin == ORIGIN_TARGET
            && text_equal((*sibling)->folder, file->folder)
            && cuda_major_of(loader, *sibling) != major)
            return arena_printf(arena, "%s.cu%u", name, major);
    return name;
}

struct object *alias_add_for(struct loader *loader, const struct rules *rules, struct object *file,
                             const char *name, const struct supply *supply)
{
    struct scene *scene = loader->scene;
    struct arena *arena = scene->arena;
    /* An unversioned alias would be picked up by `-l`, and it has no symbols to link against. */
    struct object *real = supply->providers.count ? supply->providers.items[0] : NULL;
    struct object *alias = NULL;
    if (real && real->package == file->package && library_name_version(name)
        && rules_allow_change(rules, scene, real))
        alias = alias_add_beside(scene, name, supply);

    struct place parent = parent_of_private_folder(scene, file);
    for (unsigned attempt = 1; !alias; attempt++) {
        const char *subfolder = private_folder_name(loader, file);
        if (attempt > 1)
            subfolder = arena_printf(arena, "%s.%u", subfolder, attempt);
        struct place place = {file, path_join(arena, parent.folder, subfolder),
                              path_join(arena, parent.name, subfolder), parent.halves};
        alias = add_at(scene, &place, name, supply);
    }
    return alias;
}
