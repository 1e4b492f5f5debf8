#include "patcher/import/import_order.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"

/* Few names have more copies that differ, and every copy is held against every user. */
enum { MOST_COPIES = 8 };

/* One file's use of one copy, and a module that brings it about. */
struct use {
    const struct dependency *dependency;
    const struct file *module;
    struct root *root;
    const struct process *process;
};

struct uses {
    LIST_OF(struct use);
};

struct contested {
    const char *name;
    struct uses copies, uses;
};

struct survey {
    struct roots *roots;
    struct map by_name;
    struct {
        LIST_OF(struct contested *);
    } names;
    struct id_map seen;
    struct id_map interpreters;
};

static void note_use(struct survey *self, struct use use)
{
    struct arena *arena = self->roots->arena;
    const struct dependency *dependency = use.dependency;
    const struct file *copy = dependency->loaded->file;
    if (!id_map_add(arena, &self->seen, (struct id){(uintptr_t)dependency->name, (uintptr_t)copy}))
        return;
    struct contested *contested =
        map_ensure(arena, &self->by_name, dependency->name, sizeof *contested);
    if (!contested->name) {
        contested->name = dependency->name;
        LIST_PUSH(arena, &self->names, contested);
    }
    LIST_PUSH(arena, &contested->uses, use);
    bool is_new = dependency->brought_it_in && contested->copies.count < MOST_COPIES;
    LIST_EACH (other, &contested->copies)
        is_new &= !files_are_known_equal(other->dependency->loaded->file, copy);
    if (is_new)
        LIST_PUSH(arena, &contested->copies, use);
}

static void note_load(struct survey *self, const struct load *load, struct root *root)
{
    LIST_EACH (dependency, &load->dependencies)
        if (dependency->loaded && !dependency_failed(dependency)
            && !dependency_is_deferred(dependency) && file_is_real(dependency->loaded->file))
            note_use(self, (struct use){dependency, load->root->file, root, load->process});
}

/* The interpreter's own modules matter where its prefix has libraries that the system has too, as
 * a conda environment does. */
static void note_standard_library(struct survey *self, const struct root *root)
{
    struct model *model = self->roots->model;
    struct arena *arena = self->roots->arena;
    const struct loaded *program = root->load.process->program;
    const char *python = root->file->target->python_folder;
    if (!program || !python || !id_map_add(arena, &self->interpreters, ID(program)))
        return;
    const char *lib =
        view_resolve_folder(&model->view, path_join(arena, program->origin, "../lib"));
    bool has_own_copy = false;
    for (size_t i = 0; lib && !has_own_copy && i < self->names.count; i++) {
        const struct contested *contested = self->names.items[i];
        const struct file *own = view_find(&model->view, lib, contested->name);
        LIST_EACH (copy, &contested->copies)
            has_own_copy |= own && !files_are_one(own, copy->dependency->loaded->file);
    }
    const char *folder = has_own_copy ? view_resolve_folder(
                             &model->view, arena_printf(arena, "%s/%s/lib-dynload", lib, python))
                                      : NULL;
    const struct disk *disk = model->world->host->disk;
    struct strings names = folder ? disk->list(disk, folder, arena) : (struct strings){0};
    struct process *process = launcher_process(&self->roots->launcher, root->file);
    LIST_EACH (name, &names) {
        const struct file *module = view_find(&model->view, folder, *name);
        if (!module || module->facts.kind != OBJECT_LIBRARY)
            continue;
        struct load load;
        size_t mark = process_mark(process);
        process_open(process, module, &load);
        process_rollback(process, mark);
        note_load(self, &load, NULL);
    }
}

static const char *find_lack(struct model *model, const struct use *use, const struct file *other)
{
    const struct dependency *dependency = use->dependency;
    const struct file *requester = dependency->requester->file;
    bool musl = use->process->musl;
    const char *version = musl ? NULL : version_missing(requester, dependency->name, other);
    const struct dynamic_symbols *asked =
        version ? NULL : symbol_tables_of(&model->symbols, requester);
    const struct dynamic_symbols *own =
        asked ? symbol_tables_of(&model->symbols, dependency->loaded->file) : NULL;
    const struct dynamic_symbols *offered = own ? symbol_tables_of(&model->symbols, other) : NULL;
    size_t count = 0;
    const struct symbol_import *imports =
        offered && !other->is_alias ? dynamic_symbols_imports(asked, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        const struct symbol_import *import = &imports[i];
        if (import->weak || !dynamic_symbols_define(own, import, musl)
            || dynamic_symbols_define(offered, import, musl))
            continue;
        /* A template's code, say, may also be in another library of the load. */
        bool is_elsewhere = false;
        for (size_t n = 0; use->root && n < use->root->result->scope.count; n++) {
            const struct file *file = use->root->result->scope.items[n];
            is_elsewhere |= file != dependency->loaded->file
                         && symbol_tables_define(&model->symbols, file, import, musl);
        }
        if (!is_elsewhere)
            return arena_string(model->arena, import->name);
    }
    return version;
}

static bool rpath_would_cure(const struct model *model, const struct use *first,
                             const struct use *second)
{
    const struct loaded *program = first->process->program;
    const struct file *asker = first->dependency->requester->file;
    enum via via = first->dependency->answer.via;
    return program && (via == VIA_CACHE || via == VIA_DEFAULT)
        && view_search_path(&model->view, asker)->tag == PATH_TAG_RUNPATH
        && model_may_change(model, asker) && program->file->search_path.tag == PATH_TAG_RPATH
        && text_equal(second->dependency->loaded->file->folder,
                      view_resolve_folder(&model->view,
                                          path_join(model->arena, program->origin, "../lib")));
}

static void compare_copies(struct survey *self, const struct contested *contested)
{
    struct roots *roots = self->roots;
    LIST_EACH (first, &contested->copies) {
        const struct file *first_copy = first->dependency->loaded->file;
        LIST_EACH (second, &contested->uses) {
            const struct file *second_copy = second->dependency->loaded->file;
            bool are_builds = is_alternative(roots->model, first->module)
                           && is_alternative(roots->model, second->module);
            if (first->process != second->process || are_builds || (!first->root && !second->root)
                || files_are_known_equal(first_copy, second_copy))
                continue;
            const char *lack = find_lack(roots->model, second, first_copy);
            if (lack)
                LIST_PUSH(roots->arena, &roots->conflicts,
                          (struct order_conflict){
                              contested->name, first->module, first_copy, second->module,
                              second_copy, second->dependency->requester->file, lack, second->root,
                              first->root, rpath_would_cure(roots->model, first, second)});
        }
    }
}

void import_order_find_conflicts(struct roots *roots)
{
    struct survey self = {.roots = roots};
    LIST_EACH (root, roots)
        if (root_is_pythons(*root) && !(*root)->fails)
            note_load(&self, &(*root)->load, *root);
    LIST_EACH (root, roots)
        if (roots->model->world->host && (*root)->kind == ROOT_MODULE)
            note_standard_library(&self, *root);
    LIST_EACH (contested, &self.names)
        if ((*contested)->copies.count > 1)
            compare_copies(&self, *contested);
}
