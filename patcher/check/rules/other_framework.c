#include "patcher/check/rules/other_framework.h"

#include "patcher/advice/installs.h"
#include "patcher/base/text.h"
#include "patcher/resolve/stack_major.h"

enum { MOST_NAMESAKES = 16 };

/* What one file has to do with frameworks. */
struct ties {
    struct files libraries; /* one of each framework */
    /* Set if it needs a framework's library for a stack, as libfoo_cuda.so is to libfoo.so, and
     * there is none. */
    const struct file *plain_library;
    const struct stack *absent_stack;
};

static bool is_of_framework(struct model *model, const struct file *file,
                            const struct file *library)
{
    const struct distribution *owner = library->owner;
    const char *name = owner->metadata.name;
    const char *stem = text_after(library->name, "lib");
    if (owner == file->owner || owner->improvised
        || catalog_knows_distribution(model->catalog, name)
        || world_find_distribution(model->world, file->owner, name) != owner)
        return false;
    /* A library with a version may be a bundled copy of anybody's. */
    return (stem && text_starts(stem, name))
        || (text_ends(library->name, ".so")
            && requirements_reach(&model->requirements, file->owner, owner));
}

static const struct file *framework_library(struct model *model, const struct file *file,
                                            const char *name)
{
    struct file_cursor own = view_files_owned(&model->view, file->owner, name);
    if (file_cursor_next(&own))
        return NULL;
    struct file_cursor it = view_files(&model->view, BY_NAME, name);
    for (int i = 0; i < MOST_NAMESAKES && file_cursor_next(&it); i++)
        if (is_of_framework(model, file, it.file))
            return it.file;
    return NULL;
}

/* The stack whose mark ends a name such as libfoo_cuda.so, or NULL. */
static const struct stack *stack_in_name(const struct catalog *catalog, const char *name)
{
    const char *last = strrchr(name, '_');
    LIST_EACH (stack, &catalog->stacks)
        LIST_EACH (mark, &(*stack)->marks)
            if (last && text_equal(text_after(last + 1, *mark), ".so"))
                return *stack;
    return NULL;
}

static const struct ties *ties_of(struct check *check, const struct file *file)
{
    struct model *model = check->model;
    struct arena *arena = model->arena;
    struct ties *ties = id_map_get(&check->cache->framework_ties, ID(file));
    if (ties)
        return ties;
    ties = id_map_ensure(arena, &check->cache->framework_ties, ID(file), sizeof *ties);
    struct map by_stem = {0};
    struct id_map frameworks = {0};
    LIST_EACH (name, &file->facts.needed) {
        const struct file *library = framework_library(model, file, *name);
        if (!library)
            continue;
        map_put(arena, &by_stem, arena_substring(arena, *name, strcspn(*name, "_.")), library);
        if (id_map_add(arena, &frameworks, ID(library->owner)))
            LIST_PUSH(arena, &ties->libraries, library);
    }
    LIST_EACH (name, &file->facts.needed) {
        const struct stack *stack = stack_in_name(model->catalog, *name);
        const struct file *plain =
            stack ? map_get(&by_stem, arena_substring(arena, *name, strcspn(*name, "_"))) : NULL;
        if (plain && !view_first(&model->view, BY_NAME, *name)) {
            ties->plain_library = plain;
            ties->absent_stack = stack;
        }
    }
    return ties;
}

/* One such file speaks for its whole distribution. NULL if it has none. */
static const struct ties *ties_to_plain_build(struct check *check, const struct distribution *owner)
{
    struct model *model = check->model;
    bool is_new = id_map_add(model->arena, &check->cache->framework_ties, ID(model));
    for (size_t i = 0; is_new && i < model->world->files.count; i++) {
        const struct file *file = model->world->files.items[i];
        bool names_stack = false;
        LIST_EACH (name, &file->facts.needed)
            names_stack |= stack_in_name(model->catalog, *name) != NULL;
        if (names_stack && ties_of(check, file)->absent_stack)
            id_map_put(model->arena, &check->cache->framework_ties, ID(file->owner),
                       ties_of(check, file));
    }
    return id_map_get(&check->cache->framework_ties, ID(owner));
}

bool inspect_framework(const struct rule_context *at)
{
    struct model *model = at->model;
    const char *name = at->dependency->name;
    const struct stack *stack = catalog_stack_of(model->catalog, name);
    stack = stack ? stack : stack_in_name(model->catalog, name);
    if (!stack || !at->file->owner)
        return false;
    const struct ties *ties = ties_to_plain_build(at->check, at->file->owner);
    if (ties && ties->absent_stack == stack && !stack_major_of(model, ties->plain_library, stack)) {
        rule_report(at,
                    (struct finding){.kind = FINDING_FRAMEWORK_WITHOUT_STACK,
                                     .stack = stack,
                                     .package = at->file->owner->metadata.name,
                                     .other_package = ties->plain_library->owner->metadata.name});
        return true;
    }
    ties = ties_of(at->check, at->file);
    unsigned wanted = stack_major_of(model, at->file, stack);
    LIST_EACH (library, &ties->libraries) {
        const struct distribution *framework = (*library)->owner;
        unsigned offered = stack_major_of(model, *library, stack);
        if (!wanted || !offered || wanted == offered)
            continue;
        rule_report(at,
                    (struct finding){.kind = FINDING_FRAMEWORK_OF_OTHER_MAJOR,
                                     .stack = stack,
                                     .major_wanted = wanted,
                                     .major_offered = offered,
                                     .other_package = framework->metadata.name,
                                     .fix = install_required_release(model, at->file, framework)});
        return true;
    }
    return false;
}
