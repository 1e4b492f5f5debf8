#include "patcher/bundle/included.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/bundle/copies.h"

struct finder {
    struct bundler *bundler;
    struct ldso *loader;
    struct arena *arena;
    const struct strings *patterns;
    const struct file *user; /* any file of the wheel that is for its machine */
    struct map names, folders, matched_patterns;
    struct inclusions inclusions;
};

static bool note_match(struct finder *self, const char *text)
{
    bool matches = false;
    LIST_EACH (pattern, self->patterns) {
        if (strings_match(&(struct strings){pattern, 1, 1}, text)) {
            map_add(self->arena, &self->matched_patterns, *pattern);
            matches = true;
        }
    }
    return matches;
}

static void consider(struct finder *self, const char *path)
{
    struct bundler *bundler = self->bundler;
    const char *name = path_name(path);
    if (!strings_match(self->patterns, name)
        && !(text_starts(path, "/") && strings_match(self->patterns, path)))
        return;
    const struct file *file = view_find_path(self->loader->view, path);
    if (!file || file->kind != FILE_HOST || file->facts.kind != OBJECT_LIBRARY
        || !architecture_compatible(&file->facts.architecture, &self->user->facts.architecture))
        return;
    if (!note_match(self, name))
        note_match(self, path);
    const char *const spellings[] = {name, file_soname(file)};
    for (size_t i = 0; i < ARRAY_COUNT(spellings); i++) {
        enum supply_kind kind =
            supply_of(bundler->model, bundler->policy, self->user, spellings[i]).kind;
        if (kind == SUPPLY_OWN || kind == SUPPLY_TAG || kind == SUPPLY_PYTHON
            || strings_match(&bundler->settings->excluded, spellings[i]))
            return;
    }
    if (!copies_driver_name(bundler, file) && map_add(self->arena, &self->names, name))
        LIST_PUSH(self->arena, &self->inclusions, (struct inclusion){name, file});
}

static void look_in(struct finder *self, const char *folder)
{
    const struct disk *disk = self->loader->host->disk;
    if (!*folder || !map_add(self->arena, &self->folders, folder))
        return;
    struct strings names = disk->list(disk, folder, self->arena);
    LIST_EACH (name, &names)
        consider(self, path_join(self->arena, folder, *name));
}

static void look_along_path_of(struct finder *self, const struct file *file)
{
    LIST_EACH (entry, &file->search_path.entries) {
        const char *rest = file->disk_path ? entry_after_origin(*entry) : NULL;
        if (rest)
            look_in(self, arena_printf(self->arena, "%s%s",
                                       path_folder(self->arena, file->disk_path), rest));
        else if (**entry == '/')
            look_in(self, *entry);
    }
}

static void look_in_all(struct finder *self, struct strings folders)
{
    LIST_EACH (folder, &folders)
        look_in(self, *folder);
}

/* In the order of the loader's search, so that the first library of a name is the one meant. */
static void look_everywhere(struct finder *self)
{
    const struct host *host = self->loader->host;
    const struct architecture *architecture = &self->user->facts.architecture;
    const struct known_architecture *known = architecture_find(architecture);
    bool musl = self->bundler->policy->libc == POLICY_MUSL;
    LIST_EACH (pattern, self->patterns)
        if (**pattern == '/')
            look_in(self, path_folder(self->arena, *pattern));
    for (struct file_cursor it = view_all_files(&self->bundler->model->view);
         file_cursor_next(&it);)
        look_along_path_of(self, it.file);
    LIST_EACH (copy, &self->bundler->copies)
        look_along_path_of(self, (*copy)->file);
    look_in_all(self, strings_split(self->arena, host->library_path, ':'));
    for (size_t i = 0; known && !musl && i < host->cache.names.count; i++) {
        const char *path = ld_cache_find(&host->cache, host->cache.names.items[i],
                                         known->cache_flags, &(struct strings){0});
        if (path)
            consider(self, path);
    }
    look_in_all(self, host_default_folders(host, architecture, musl, self->arena));
}

static struct finder search(struct bundler *bundler, const struct strings *patterns)
{
    struct model *model = bundler->model;
    struct finder self = {
        .bundler = bundler, .loader = bundler->loader, .arena = model->arena, .patterns = patterns};
    for (struct file_cursor it = view_all_files(&model->view);
         patterns->count && file_cursor_next(&it);) {
        note_match(&self, it.file->name);
        if (!self.user && it.file->facts.architecture.bits && !model_is_foreign(model, it.file))
            self.user = it.file;
    }
    if (self.user)
        look_everywhere(&self);
    return self;
}

struct inclusions included_search(struct bundler *bundler, const struct strings *patterns)
{
    return search(bundler, patterns).inclusions;
}

struct inclusions included_find(struct bundler *bundler)
{
    struct finder self = search(bundler, &bundler->settings->bundling.included);
    LIST_EACH (demand, &bundler->demands)
        note_match(&self, (*demand)->plain_name);
    LIST_EACH (pattern, self.patterns)
        if (!map_get(&self.matched_patterns, *pattern))
            bundler_report(
                bundler, NULL,
                (struct finding){.kind = FINDING_NOTHING_TO_INCLUDE, .option = *pattern});
    return self.inclusions;
}

static bool is_to_be_opened(const struct copy *copy)
{
    return copy->is_included && copy->names.count;
}

static bool calls_dlopen(struct model *model, const struct file *file)
{
    const struct dynamic_symbols *symbols = symbol_tables_of(&model->symbols, file);
    size_t count = 0;
    const struct symbol_import *imports = symbols ? dynamic_symbols_imports(symbols, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (text_equal(imports[i].name, "dlopen") || text_equal(imports[i].name, "dlmopen"))
            return true;
    return false;
}

struct files included_openers(struct bundler *bundler)
{
    struct model *model = bundler->model;
    struct files openers = {0};
    bool has_any = false;
    LIST_EACH (copy, &bundler->copies)
        has_any |= is_to_be_opened(*copy);
    for (struct file_cursor it = view_all_files(&model->view); has_any && file_cursor_next(&it);)
        if (model_may_change(model, it.file) && model_can_try(model, it.file)
            && calls_dlopen(model, it.file))
            LIST_PUSH(model->arena, &openers, it.file);
    return openers;
}

/* For a dlopen call, musl searches the path of the program alone. It does find what is loaded. */
void included_lead(struct bundler *bundler, const struct file *opener)
{
    const struct view *view = &bundler->model->view;
    bool must_load_first =
        bundler->policy->libc == POLICY_MUSL && opener->facts.kind != OBJECT_PROGRAM;
    LIST_EACH (copy, &bundler->copies) {
        if (!is_to_be_opened(*copy) || (*copy)->file == opener)
            continue;
        editor_lead(&bundler->editor, opener, (*copy)->file);
        LIST_EACH (name, &(*copy)->names)
            if (must_load_first && !strings_contain(&view_facts(view, opener)->needed, *name))
                editor_apply(&bundler->editor,
                             (struct edit){.kind = EDIT_ADD_NEED, .file = opener, .value = *name});
    }
}
