#include "patcher/plan/requests.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/plan/aliases.h"
#include "patcher/plan/merge.h"
#include "patcher/plan/repairs.h"
#include "patcher/resolve/dlopen_calls.h"
#include "patcher/resolve/entries.h"

struct requests {
    struct editor *editor;
    struct model *model;
    struct files files; /* those that may be changed, apart from the aliases of an earlier run */
    struct findings *findings;
};

static void report_unused(struct requests *self, enum finding_kind kind,
                          const struct assignment *value)
{
    struct finding finding = {.kind = kind,
                              .target = self->model->world->wheel,
                              .option = value->left,
                              .option_value = value->right};
    const struct world *world = self->model->world;
    for (size_t i = 0; !finding.target && i < world->targets->count; i++)
        if (world->operations->judges(world, world->targets->items[i]))
            finding.target = world->targets->items[i];
    if (finding.target)
        settings_report(self->model->settings, self->findings, finding, self->model->arena);
}

static void drop_and_convert(struct requests *self, const struct file *file)
{
    const struct settings *settings = self->model->settings;
    const struct view *view = &self->model->view;
    struct strings dropped = {0};
    LIST_EACH (entry, &file->search_path.entries)
        if (strings_match(&settings->dropped_paths, *entry))
            LIST_PUSH(self->model->arena, &dropped, *entry);
    editor_drop_entries(self->editor, file, dropped);
    enum path_tag tag = view_search_path(view, file)->tag;
    if (settings->path_tag && tag && tag != settings->path_tag)
        editor_apply(self->editor,
                     (struct edit){.kind = EDIT_SET_TAG, .file = file, .tag = settings->path_tag});
    if (settings->clear_execstack && view_wants_executable_stack(view, file))
        editor_apply(self->editor, (struct edit){.kind = EDIT_CLEAR_STACK, .file = file});
}

static bool has_entry_like(const struct files *files, const char *pattern)
{
    LIST_EACH (file, files)
        LIST_EACH (entry, &(*file)->search_path.entries)
            if (strings_match(&(struct strings){&pattern, 1, 1}, *entry))
                return true;
    return false;
}

static void report_idle_options(struct requests *self)
{
    const struct settings *settings = self->model->settings;
    LIST_EACH (pattern, &settings->dropped_paths)
        if (!has_entry_like(&self->files, *pattern))
            report_unused(self, FINDING_OPTION_MATCHES_NO_ENTRY,
                          &(struct assignment){*pattern, NULL});
    bool has_stack = false;
    LIST_EACH (file, &self->files)
        has_stack |= view_wants_executable_stack(&self->model->view, *file);
    if (settings->clear_execstack && !has_stack)
        report_unused(self, FINDING_OPTION_MATCHES_NO_STACK, &(struct assignment){0});
}

static bool is_named_by(const struct world *world, const struct file *file, const char *pattern)
{
    const char *installed = world->site ? path_inside(world->site, file->path) : NULL;
    return pattern_matches_file(pattern, file->listed_name)
        || (installed && pattern_matches_file(pattern, installed));
}

/* Where `folder`, named from site-packages, is for this file: in each site folder that has it. */
static struct strings places_of(struct model *model, const struct file *file, const char *folder)
{
    const struct world *world = model->world;
    struct arena *arena = model->arena;
    struct strings places = {0};
    for (size_t i = 0; !world->site && i < world->targets->count; i++) {
        const struct target *target = world->targets->items[i];
        const char *place =
            target->root && targets_can_meet(file->target, target) ? view_resolve_folder(
                &model->view, path_join(arena, target->site ? target->site : target->root, folder))
                                                                   : NULL;
        if (place)
            strings_add_once(arena, &places, place);
    }
    if (places.count == 0)
        LIST_PUSH(arena, &places,
                  path_fold(arena, path_join(arena, world->site ? world->site : file->target->root,
                                             folder)));
    return places;
}

static void add_path(struct requests *self, const struct assignment *request)
{
    const struct world *world = self->model->world;
    bool matches = false;
    bool is_used = false;
    LIST_EACH (file, &self->files) {
        if (!is_named_by(world, *file, request->left))
            continue;
        matches = true;
        struct strings places = places_of(self->model, *file, request->right);
        LIST_EACH (place, &places) {
            const char *entry = entry_between(world, (*file)->folder, *place);
            if (entry)
                editor_add_asked_entry(self->editor, *file, entry);
            is_used |= entry != NULL;
        }
    }
    if (!is_used)
        report_unused(self, matches ? FINDING_PATH_IS_UNUSABLE : FINDING_PATH_MATCHES_NO_FILE,
                      request);
}

static bool wants(struct model *model, const struct file *file, const char *name)
{
    const struct dlopen_calls *calls = dlopen_calls_of(model, file);
    LIST_EACH (call, calls)
        if (strings_contain(&call->names, name))
            return true;
    return strings_contain(&file->facts.needed, name);
}

/* An alias to the file that TARGET names, preferring one that may be changed; or else to the
 * host's. */
static struct provider named_provider(struct model *model, const char *target)
{
    const struct file *found = NULL;
    for (struct file_cursor it = view_files(&model->view, BY_NAME, path_name(target));
         file_cursor_next(&it);)
        if (text_ends(it.file->path, path_join(model->arena, "/", target))
            && (!found
                || (!world_judges(model->world, found) && world_judges(model->world, it.file))))
            found = it.file;
    struct provider provider = {.kind = PROVIDER_ALIAS, .host_name = path_name(target)};
    if (found)
        LIST_PUSH(model->arena, &provider.files, found);
    return provider;
}

static struct provider provider_for(struct model *model, const struct file *file,
                                    const char *target)
{
    struct provider provider = {0};
    if (!strchr(target, '/'))
        provider = provider_find_file(model, file, target);
    if (provider.kind != PROVIDER_FILE)
        return named_provider(model, target);
    provider.kind = PROVIDER_ALIAS;
    return provider;
}

static void add_alias(struct requests *self, const struct assignment *request)
{
    const char *name = request->left;
    bool is_wanted = false;
    LIST_EACH (file, &self->files) {
        if (!wants(self->model, *file, name))
            continue;
        is_wanted = true;
        editor_apply_repair(
            self->editor,
            &(struct repair){.file = *file,
                             .name = name,
                             .provider = provider_for(self->model, *file, request->right)});
    }
    if (is_wanted)
        return;

    /* Whoever opens it is unknown, so the best place is where the real library is found. */
    struct provider provider = named_provider(self->model, request->right);
    if (provider.files.count == 0 || !model_may_change(self->model, provider.files.items[0]))
        report_unused(self, FINDING_ALIAS_IS_UNWANTED, request);
    else if (!alias_add_beside(self->editor, name, &provider))
        report_unused(self, FINDING_ALIAS_NAME_IS_TAKEN, request);
}

void requests_apply(struct editor *editor, struct findings *findings)
{
    struct model *model = editor->model;
    struct requests self = {.editor = editor, .model = model, .findings = findings};
    for (struct file_cursor it = view_all_files(&model->view); file_cursor_next(&it);)
        if (!it.file->link_to && !it.file->is_alias && model_may_change(model, it.file))
            LIST_PUSH(model->arena, &self.files, it.file);

    report_idle_options(&self);
    LIST_EACH (file, &self.files)
        drop_and_convert(&self, *file);
    LIST_EACH (request, &model->settings->added_paths)
        add_path(&self, request);
    LIST_EACH (request, &model->settings->aliases)
        add_alias(&self, request);
    editor_choose_tags(editor);
    if (model->settings->merge_copies)
        merge_copies(editor);
}
