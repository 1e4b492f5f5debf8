#include "patcher/check/purelib.h"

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

static bool root_holds_library(struct model *model)
{
    for (struct file_cursor it = view_all_files(&model->view); file_cursor_next(&it);)
        if (wheel_member_named(it.file->listed_name).scheme == SCHEME_ROOT
            && it.file->facts.kind == OBJECT_LIBRARY && !model_is_foreign(model, it.file))
            return true;
    return false;
}

enum purelib_verdict purelib_judge(struct model *model)
{
    const struct world *world = model->world;
    const struct wheel *wheel = &world->wheel->wheel;
    if (wheel->purelib == PURELIB_FALSE || !root_holds_library(model))
        return PURELIB_IS_RIGHT;
    if (!view_platform(&model->view).architecture)
        return strings_contain(&wheel->name.platforms, "any") ? PURELIB_TAG_IS_ANY
                                                              : PURELIB_IS_RIGHT;
    struct strings in_root = top_folders(wheel, SCHEME_ROOT, world->arena);
    struct strings in_data = top_folders(wheel, SCHEME_PURELIB, world->arena);
    LIST_EACH (top, &in_data)
        if (strings_contain(&in_root, *top))
            return PURELIB_WOULD_BE_DIVIDED;
    return PURELIB_SHOULD_MOVE;
}

const char *purelib_shared_package(struct model *model)
{
    const struct world *world = model->world;
    struct strings ours = top_folders(&world->wheel->wheel, SCHEME_ROOT, world->arena);
    LIST_EACH (top, &ours)
        if (catalog_folder_is_shared(model->catalog, *top))
            return *top;
    LIST_EACH (item, world->targets) {
        const struct target *other = *item;
        if (other == world->wheel || other->type != TARGET_WHEEL
            || !world->operations->has_target(world, other))
            continue;
        struct strings theirs = top_folders(&other->wheel, SCHEME_ROOT, world->arena);
        LIST_EACH (top, &ours)
            if (strings_contain(&theirs, *top))
                return *top;
    }
    return NULL;
}
