#include "patcher/diagnosis/purelib.h"

#include "patcher/diagnosis/trials.h"

static struct strings top_folders(const struct wheel *wheel, enum scheme scheme,
                                  struct arena *arena)
{
    struct strings tops = {0};
    struct map seen = {0};
    for (size_t i = 0; i < wheel->member_count; i++) {
        const char *name = wheel->members[i].installed_name;
        const char *slash = strchr(name, '/');
        if (wheel->members[i].scheme != scheme || !slash)
            continue;
        const char *top = arena_substring(arena, name, (size_t)(slash - name));
        if (!map_get(&seen, top)) {
            map_put(arena, &seen, top, top);
            LIST_PUSH(arena, &tops, top);
        }
    }
    return tops;
}

static bool root_holds_library(struct loader *loader)
{
    const struct scene *scene = loader->scene;
    LIST_EACH (item, &scene->objects) {
        struct object *object = *item;
        if (object->origin == ORIGIN_TARGET && scene_judges(scene, object)
            && scene->wheel->wheel.members[object->binary->member].scheme == SCHEME_ROOT
            && object->binary->facts.kind == OBJECT_LIBRARY && !object_is_foreign(loader, object))
            return true;
    }
    return false;
}

enum purelib_verdict purelib_judge(struct loader *loader)
{
    const struct scene *scene = loader->scene;
    const struct wheel *wheel = &scene->wheel->wheel;
    if (wheel->purelib == PURELIB_FALSE || !root_holds_library(loader))
        return PURELIB_IS_RIGHT;
    if (!scene->platform.architecture)
        return strings_contain(&wheel->name.platforms, "any") ? PURELIB_TAG_IS_ANY
                                                              : PURELIB_IS_RIGHT;
    struct strings in_root = top_folders(wheel, SCHEME_ROOT, scene->arena);
    struct strings in_data = top_folders(wheel, SCHEME_PURELIB, scene->arena);
    LIST_EACH (top, &in_data)
        if (strings_contain(&in_root, *top))
            return PURELIB_WOULD_BE_DIVIDED;
    return PURELIB_SHOULD_MOVE;
}

const char *purelib_shared_package(struct loader *loader)
{
    const struct scene *scene = loader->scene;
    struct strings ours = top_folders(&scene->wheel->wheel, SCHEME_ROOT, scene->arena);
    LIST_EACH (top, &ours)
        if (catalog_folder_is_shared(loader->catalog, *top))
            return *top;
    LIST_EACH (package, &scene->packages) {
        const struct target *other = (*package)->distribution->target;
        if (other == scene->wheel || other->type != TARGET_WHEEL)
            continue;
        struct strings theirs = top_folders(&other->wheel, SCHEME_ROOT, scene->arena);
        LIST_EACH (top, &ours)
            if (strings_contain(&theirs, *top))
                return *top;
    }
    return NULL;
}
