#include "patcher/check/rules/needed_entries.h"

struct uses {
    LIST_OF(struct rule_context);
};

/* From an entry to the name of a library that it is needed for, or to NOT_NEEDED. */
static const char NOT_NEEDED[] = "";

static void drop_everywhere(struct model *model, const struct map *entries)
{
    LIST_EACH (file, &model->world->files) {
        struct strings *dropped = ARENA_NEW(model->arena, struct strings);
        LIST_EACH (entry, &view_search_path(&model->view, *file)->entries)
            if (!(*file)->link_to && map_get(entries, *entry))
                LIST_PUSH(model->arena, dropped, *entry);
        if (dropped->count)
            view_apply(&model->view,
                       (struct edit){.kind = EDIT_DROP_ENTRY, .file = *file, .entries = dropped});
    }
}

/* The repair that drops the entry also leads the file to its provider. */
static bool survives(const struct rule_context *at)
{
    struct model *model = at->model;
    const char *name = at->dependency->name;
    const struct file *was = at->dependency->answer.found;
    const struct file *now = need_search(NEED(at), name, NULL).found;
    if (now && files_are_one(now, was))
        return true;
    struct provider provider = provider_find(model, at->file, name);
    if (provider.kind == PROVIDER_AMBIGUOUS || !provider.files.count)
        return false;
    const struct file *meant = provider.files.items[0];
    bool is_as_good = files_are_one(meant, was)
                   || (was->kind == FILE_HOST && catalog_knows_library(model->catalog, name));
    return is_as_good && (now ? files_are_one(now, meant) : model_may_change(model, at->file));
}

/* A wheel's world has no host, so an absolute entry leads nowhere in it. Wherever the wheel works
 * today, such an entry may be what finds a library that nothing else supplies. */
static void keep_ways_to_missing(const struct rule_context *at, struct map *entries)
{
    struct model *model = at->model;
    const char *name = at->dependency->name;
    if (dependency_is_optional(at->dependency) || catalog_roles(model->catalog, name) & ROLE_DRIVER
        || provider_find(model, at->file, name).kind)
        return;
    const struct strings *path = &view_search_path(&model->view, at->file)->entries;
    LIST_EACH (entry, path)
        if (**entry == '/' && map_get(entries, *entry) == NOT_NEEDED)
            map_put(&at->check->arena, entries, *entry, name);
}

static void find_needed(struct check *check, struct map *entries)
{
    struct model *model = check->model;
    struct uses uses = {0};
    LIST_EACH (root, &check->roots) {
        LIST_EACH (dependency, &(*root)->load.dependencies) {
            struct rule_context at = {.check = check,
                                      .model = model,
                                      .root = *root,
                                      .dependency = dependency,
                                      .file = dependency->requester->file};
            const char *entry = dependency->answer.entry;
            if (dependency->loaded && entry && map_get(entries, entry))
                LIST_PUSH(&check->arena, &uses, at);
            else if (!dependency->loaded && model->world->wheel)
                keep_ways_to_missing(&at, entries);
        }
    }
    if (uses.count == 0)
        return;
    size_t edit_count = model->view.plan.count;
    drop_everywhere(model, entries);
    LIST_EACH (at, &uses) {
        const char *entry = at->dependency->answer.entry;
        if (map_get(entries, entry) == NOT_NEEDED && !survives(at))
            map_put(&check->arena, entries, entry, at->dependency->name);
    }
    view_truncate(&model->view, edit_count);
}

void inspect_entries_to_drop(struct check *check)
{
    struct map entries = {0};
    LIST_EACH (finding, &check->findings)
        if ((*finding)->fix.kind == FIX_DROP_ENTRY)
            map_put(&check->arena, &entries, (*finding)->fix.entry, NOT_NEEDED);
    if (entries.count)
        find_needed(check, &entries);
    for (size_t i = 0; i < check->findings.count; i++) {
        struct finding finding = *check->findings.items[i];
        struct fix *fix = &finding.fix;
        if (fix->kind == FIX_DROP_ENTRY && map_get(&entries, fix->entry) != NOT_NEEDED) {
            fix->kind = FIX_KEEP_ENTRY;
            fix->name = map_get(&entries, fix->entry);
            findings_revise(&check->findings, i, finding, check->model->arena);
        }
    }
}
