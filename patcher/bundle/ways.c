#include "patcher/bundle/ways.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"

/* The way that is left where LD_LIBRARY_PATH is not set. */
static struct answer search_paths(struct ldso *loader, const struct query *query)
{
    struct answer answer = search_path_of(loader, query, query->requester);
    return answer.found ? answer : search_run(loader, query);
}

static void note_answer(struct bundler *self, const struct answer *answer, const char *library)
{
    const struct file *owner = answer->path_owner;
    /* A copy leaves the folder that $ORIGIN meant. */
    bool is_from_origin = owner && owner->disk_path && entry_after_origin(answer->entry);
    if (owner && (is_from_origin || answer->entry[0] == '/'))
        LIST_PUSH(self->model->arena, &self->ways,
                  (struct way){owner, is_from_origin ? answer->found->folder : answer->entry,
                               library, false});
}

static void guess_ways(struct bundler *self, struct ldso *loader, const struct query *query)
{
    const struct file *file = query->requester->file;
    LIST_EACH (entry, &file->search_path.entries)
        if (**entry == '/' && !text_ends(*entry, "/stubs")
            && !view_resolve_folder(loader->view, *entry))
            LIST_PUSH(self->model->arena, &self->ways,
                      (struct way){file, *entry, query->name, true});
}

void ways_note(struct bundler *bundler, struct ldso *loader, const struct query *query,
               bool may_guess)
{
    struct arena scratch = {0};
    struct map asked = {0};
    struct {
        LIST_OF(struct query);
    } queries = {0};
    LIST_PUSH(&scratch, &queries, *query);
    for (size_t i = 0; i < queries.count; i++) {
        struct query next = queries.items[i];
        struct answer answer = search_paths(loader, &next);
        if (!answer.found && i == 0 && may_guess)
            guess_ways(bundler, loader, query);
        if (!answer.found || answer.found->kind != FILE_HOST)
            continue;
        note_answer(bundler, &answer, query->name);
        struct loaded *library = ARENA_NEW(&scratch, struct loaded);
        *library = (struct loaded){.file = answer.found,
                                   .needed_by = next.opened ? NULL : next.requester,
                                   .origin = answer.found->folder};
        LIST_EACH (name, &answer.found->facts.needed)
            if (!policy_guarantees(bundler->policy, *name) && map_add(&scratch, &asked, *name))
                LIST_PUSH(&scratch, &queries,
                          (struct query){.name = *name, .requester = library, .musl = query->musl});
    }
    arena_release(&scratch);
}

/* Only a way from $ORIGIN that stays in the prefix means the same on the user's machine. */
static bool is_portable(const struct world *world, const struct file *file, const char *entry)
{
    struct arena scratch = {0};
    const char *rest = entry_after_origin(entry);
    bool stays =
        rest
        && path_inside(world->prefix,
                       path_fold(&scratch, arena_printf(&scratch, "%s%s", file->folder, rest)));
    arena_release(&scratch);
    return stays;
}

static void keep_way(struct bundler *self, const struct file *file, const struct way *way)
{
    struct arena *arena = self->model->arena;
    editor_add_entry(&self->editor, file, way->entry);
    if (way->is_guess)
        return;
    bundler_report(self, file,
                   (struct finding){.kind = FINDING_WAY_TO_EXCLUDED,
                                    .entry = way->entry,
                                    .stands_for = way->library});
    LIST_PUSH(arena, &self->settings->explained_entries, way->entry);
}

struct ways {
    LIST_OF(const struct way *);
};

void ways_tidy(struct bundler *bundler)
{
    struct model *model = bundler->model;
    struct arena *arena = model->arena;
    struct id_map by_file = {0};
    LIST_EACH (way, &bundler->ways) {
        struct ways *ways =
            id_map_ensure(arena, &by_file, file_content_id(way->file), sizeof *ways);
        LIST_PUSH(arena, ways, way);
    }
    for (struct file_cursor it = view_all_files(&model->view); file_cursor_next(&it);) {
        const struct file *file = it.file;
        if (!model_may_change(model, file) || model_is_foreign(model, file))
            continue;
        const struct ways *ways =
            id_map_ensure(arena, &by_file, file_content_id(file), sizeof *ways);
        struct map kept = {0};
        LIST_EACH (way, ways)
            map_add(arena, &kept, (*way)->entry);
        struct strings dropped = {0};
        bool is_copy = file->is_bundled && !file->is_given;
        LIST_EACH (entry, &view_search_path(&model->view, file)->entries)
            if (!map_get(&kept, *entry) && (is_copy || !is_portable(model->world, file, *entry)))
                LIST_PUSH(arena, &dropped, *entry);
        editor_drop_entries(&bundler->editor, file, dropped);
        LIST_EACH (way, ways)
            keep_way(bundler, file, *way);
    }
}
