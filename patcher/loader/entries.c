#include "patcher/loader/entries.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/loader/search.h"

/* The same way in any layout: up to the prefix, then down to `rest`. */
static const char *entry_through_prefix(const struct scene *scene, const char *from,
                                        const char *rest)
{
    const char *up = path_relative(scene->arena, from, scene->prefix);
    return path_join(scene->arena, path_join(scene->arena, "$ORIGIN", up), rest);
}

const char *entry_between(const struct scene *scene, const char *from, const char *to)
{
    const char *way = path_relative(scene->arena, from, to);
    if (strpbrk(way, ":$"))
        return NULL;
    bool leaves_site = scene->wheel && path_inside(scene->site, from)
                    && !path_inside(scene->site, to) && path_inside(scene->prefix, to);
    if (leaves_site)
        return entry_through_prefix(scene, from, path_inside(scene->prefix, to));
    return path_join(scene->arena, "$ORIGIN", way);
}

/* The folded way that an entry takes from $ORIGIN; NULL if it is not that simple. */
static const char *way_of(struct arena *arena, const char *entry)
{
    const char *rest = entry_after_origin(entry);
    if (!rest || (*rest && *rest != '/') || strchr(rest, '$'))
        return NULL;
    return path_fold(arena, rest + strspn(rest, "/"));
}

bool entry_is_present(struct scene *scene, struct object *object, const char *entry)
{
    const struct strings *entries = &object_real(object)->linkage.entries;
    if (strings_contain(entries, entry))
        return true;
    /* On the host a folded way may be another way: links, and `missing/..`, count there. */
    if (!scene->wheel)
        return false;
    struct arena scratch = {0};
    const char *way = way_of(&scratch, entry);
    bool present = false;
    LIST_EACH (other, entries)
        present = present || (way && text_equal(way, way_of(&scratch, *other)));
    arena_release(&scratch);
    return present;
}

bool entry_leaves_wheel(const struct scene *scene, const struct object *object, const char *entry)
{
    struct arena *arena = scene->arena;
    const char *way = way_of(arena, entry);
    const char *rest =
        way ? path_inside(scene->site, path_fold(arena, path_join(arena, object->folder, way)))
            : NULL;
    if (!rest || !*rest)
        return false;
    const char *top = arena_substring(arena, rest, strcspn(rest, "/"));
    const struct wheel *wheel = &scene->wheel->wheel;
    for (size_t i = 0; i < wheel->member_count; i++)
        if (path_inside(top, wheel->members[i].installed_name))
            return false;
    return true;
}

/* The halves that the libraries of a folder inside site-packages may be installed to. */
static unsigned halves_of_folder(struct loader *loader, const char *folder)
{
    struct scene *scene = loader->scene;
    unsigned halves = 0;
    bool is_own = false;
    LIST_EACH (object, &scene->objects) {
        if (text_equal((*object)->folder, folder)) {
            halves |= (*object)->halves;
            is_own |= scene_judges(scene, *object);
        }
    }
    const char *rest = path_inside(scene->site, folder);
    bool others_install_here = is_own ? catalog_knows_folder(loader->catalog, rest)
                                            && catalog_folder_is_shared(loader->catalog, rest)
                                      : catalog_knows_folder(loader->catalog, rest);
    return others_install_here ? HALF_EITHER : halves;
}

static bool holds_library(const struct objects *objects, const char *folder)
{
    LIST_EACH (object, objects)
        if (text_equal((*object)->folder, folder)
            && (*object)->binary->facts.kind == OBJECT_LIBRARY)
            return true;
    return false;
}

static void add_if_missing(struct strings *twins, struct scene *scene, struct object *object,
                           const char *rest)
{
    const char *twin = entry_through_prefix(scene, object->folder, rest);
    if (!entry_is_present(scene, object, twin))
        strings_add_once(scene->arena, twins, twin);
}

static void add_half(struct strings *twins, struct scene *scene, struct object *object,
                     const char *half, const char *rest)
{
    LIST_EACH (python, &scene->python_folders) {
        const char *site = arena_printf(scene->arena, "%s/%s/site-packages", half, *python);
        add_if_missing(twins, scene, object, path_join(scene->arena, site, rest));
    }
}

struct strings entry_missing_twins(struct loader *loader, struct object *object, const char *entry,
                                   bool assume_either)
{
    struct scene *scene = loader->scene;
    struct arena *arena = scene->arena;
    struct strings twins = {0};
    const char *way = scene->wheel ? way_of(arena, entry) : NULL;
    if (!way || !path_inside(scene->prefix, object->folder))
        return twins;
    bool passes_prefix = path_inside(path_relative(arena, object->folder, scene->prefix), way);
    if (object->halves && passes_prefix)
        return twins;

    const char *folder = path_fold(arena, path_join(arena, object->folder, way));
    const char *rest = path_inside(scene->site, folder);
    if (!rest) {
        /* PREFIX/lib, say, which a short way from under lib64 would miss. */
        rest = path_inside(scene->prefix, folder);
        if (rest && object->halves & HALF_PLATLIB
            && (holds_library(&scene->objects, folder) || holds_library(&loader->promised, folder)))
            add_if_missing(&twins, scene, object, rest);
        return twins;
    }

    unsigned halves = halves_of_folder(loader, folder);
    if (assume_either && !halves)
        halves = HALF_EITHER;
    if (halves && !object->halves) /* a script, which is in neither half */
        halves = HALF_EITHER;
    if (halves == HALF_EITHER && object->halves == HALF_EITHER
        && holds_library(&object->package->objects, folder)
        && !catalog_knows_folder(loader->catalog, rest))
        return twins; /* wherever the installer puts the one, it puts the other */
    if (halves & HALF_PURELIB && object->halves != HALF_PURELIB)
        add_half(&twins, scene, object, "lib", rest);
    if (halves & HALF_PLATLIB && object->halves != HALF_PLATLIB)
        add_half(&twins, scene, object, "lib64", rest);
    return twins;
}
