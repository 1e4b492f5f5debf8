#include "patcher/import/builds.h"

#include "patcher/base/text.h"

struct family {
    LIST_OF(struct root *);
    bool any_fails;
};

/* With each run of digits, and the dots between them, as one `#`. */
static const char *without_numbers(const char *name, struct arena *arena)
{
    char *shape = arena_string(arena, name);
    char *end = shape;
    while (*name) {
        if (!text_is_digit(*name)) {
            *end++ = *name++;
            continue;
        }
        while (text_is_digit(*name) || (*name == '.' && text_is_digit(name[1])))
            name++;
        *end++ = '#';
    }
    *end = '\0';
    return shape;
}

/* From the shape of each name that the root asks for to that name. */
static struct map names_by_shape(const struct root *root, struct arena *arena)
{
    struct map names = {0};
    LIST_EACH (dependency, &root->load.dependencies)
        if (!dependency_is_deferred(dependency))
            map_put(arena, &names, without_numbers(dependency->name, arena), dependency->name);
    return names;
}

static bool needs_other_release(const struct root *root, const struct map *first_names,
                                struct arena *arena)
{
    struct map own = names_by_shape(root, arena);
    LIST_EACH (dependency, &root->load.dependencies) {
        const char *shape = without_numbers(dependency->name, arena);
        const char *theirs = map_get(first_names, shape);
        if (theirs && map_get(&own, shape) && !text_equal(theirs, map_get(&own, shape)))
            return true;
    }
    return false;
}

static void settle(const struct family *family, struct arena *arena)
{
    struct map first_names = names_by_shape(family->items[0], arena);
    bool differ = false;
    bool any_works = false;
    LIST_EACH (root, family) {
        differ = differ || needs_other_release(*root, &first_names, arena);
        any_works |= !(*root)->fails;
    }
    for (size_t i = 0; differ && i < family->count; i++) {
        family->items[i]->build_of = family->items[0];
        family->items[i]->has_working_build = any_works && family->items[i]->fails;
    }
}

void builds_group(struct roots *roots)
{
    struct arena scratch = {0};
    struct map by_shape = {0};
    struct {
        LIST_OF(struct family *);
    } families = {0};
    LIST_EACH (root, roots) {
        const struct file *file = (*root)->file;
        if ((*root)->kind == ROOT_PROGRAM || (*root)->kind == ROOT_NAMED)
            continue;
        struct family *family = map_ensure(
            &scratch, &by_shape,
            arena_printf(&scratch, "%s/%s", file->folder, without_numbers(file->name, &scratch)),
            sizeof *family);
        LIST_PUSH(&scratch, family, *root);
        family->any_fails |= (*root)->fails;
        if (family->count == 2)
            LIST_PUSH(&scratch, &families, family);
    }
    LIST_EACH (family, &families)
        if ((*family)->any_fails)
            settle(*family, &scratch);
    arena_release(&scratch);
}
