#include "patcher/check/gpu_usage.h"

#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/gpu/machine.h"
#include "patcher/import/reach.h"

struct loaders {
    LIST_OF(const struct root *);
};

struct survey {
    struct check *check;
    bool with_reach;
    struct gpu_usage usage;
    struct id_map loaders;  /* by file: the `struct loaders` of those that cannot do without it */
    struct id_map reached;  /* the files that anything loads, besides themselves */
    struct id_map required; /* by root or by file: a `bool`, once it is known */
    struct id_map packages; /* by owner */
    struct id_map uses;
};

static void note_loads(struct survey *self)
{
    struct arena *arena = &self->check->arena;
    LIST_EACH (root, &self->check->roots) {
        LIST_EACH (loaded, &(*root)->load.loaded) {
            struct id id = ID(file_behind_link((*loaded)->file));
            if ((*root)->kind != ROOT_ALONE)
                id_map_add(arena, &self->reached, id);
            struct loaders *roots = id_map_ensure(arena, &self->loaders, id, sizeof *roots);
            if (self->with_reach && !(*loaded)->optional)
                LIST_PUSH(arena, roots, *root);
        }
    }
}

/* A package's libraries that nothing is seen to open may be builds of which it picks one. */
static bool root_is_required(struct survey *self, const struct root *root)
{
    bool *known = id_map_get(&self->required, ID(root));
    if (!known) {
        struct route route = route_to(&self->check->roots, root);
        known = id_map_ensure(&self->check->arena, &self->required, ID(root), sizeof *known);
        *known = route.reach == REACH_REQUIRED
              && (!route.is_last_resort || root->kind == ROOT_MODULE
                  || root->file->owner->improvised);
    }
    return *known;
}

/* This reads Python source, so it is asked only about files that have to do with a GPU. */
static bool is_required(struct survey *self, const struct file *file)
{
    bool *known = id_map_get(&self->required, ID(file));
    if (!known) {
        const struct loaders *roots = id_map_get(&self->loaders, ID(file));
        known = id_map_ensure(&self->check->arena, &self->required, ID(file), sizeof *known);
        for (size_t i = 0; roots && !*known && i < roots->count; i++)
            *known = root_is_required(self, roots->items[i]);
    }
    return *known;
}

static unsigned major_of_name(struct check *check, const char *name)
{
    const struct catalog *catalog = check->model->catalog;
    const char *driver = machine_table(check->model)->driver_library;
    return catalog_major_of_library(catalog, catalog_stack_of(catalog, driver),
                                    library_name_unhashed(&check->arena, name));
}

static void add_use(struct survey *self, const struct file *file, unsigned major)
{
    struct arena *arena = &self->check->arena;
    if (major && id_map_add(arena, &self->uses, ID_PAIR(file, major))
        && !machine_is_vendor_library(self->check->model, file))
        LIST_PUSH(arena, &self->usage.uses,
                  (struct cuda_use){file, major, is_required(self, file)});
}

static void add_uses_by_name(struct survey *self)
{
    struct check *check = self->check;
    struct map majors = {0};
    LIST_EACH (root, &check->roots) {
        LIST_EACH (dependency, &(*root)->load.dependencies) {
            const struct file *file = file_behind_link(dependency->requester->file);
            if (dependency_is_optional(dependency) || !world_judges(check->model->world, file))
                continue;
            unsigned *major = map_get(&majors, dependency->name);
            if (!major) {
                major = map_ensure(&check->arena, &majors, dependency->name, sizeof *major);
                *major = major_of_name(check, dependency->name);
            }
            add_use(self, file, *major);
        }
    }
}

static void add_runtime(struct survey *self, const struct file *file)
{
    struct check *check = self->check;
    const char *name = library_name_unhashed(&check->arena, file_soname(file));
    unsigned major =
        catalog_roles(check->model->catalog, name) & ROLE_RUNTIME ? major_of_name(check, name) : 0;
    if (major)
        LIST_PUSH(&check->arena, &self->usage.runtimes, (struct cuda_use){file, major, false});
}

static void add_code(struct survey *self, const struct file *file)
{
    struct model *model = self->check->model;
    struct arena *arena = &self->check->arena;
    const struct gpu_code *code = machine_code_of(model, file);
    self->usage.vendors |= code ? code->vendors : 0;
    if (!code || (!code->containers.count && !code->trouble)
        || machine_is_vendor_library(model, file))
        return;
    struct gpu_package *package =
        id_map_ensure(arena, &self->packages, ID(file->owner), sizeof *package);
    if (!package->count)
        LIST_PUSH(arena, &self->usage.packages, package);
    LIST_PUSH(arena, package, (struct gpu_file){file, code, is_required(self, file), false});
    /* By default nvcc links the runtime in, so that no library's name tells of it. */
    if (code->uses_runtime)
        add_use(self, file, gpu_code_cuda_major(machine_table(model), code));
}

/* Such a library of the prefix says nothing about the packages. */
static bool is_stray(const struct survey *self, const struct file *file)
{
    const struct world *world = self->check->model->world;
    return world->host && file->target->prefix && !world_has_in_site(world, file)
        && !id_map_get(&self->reached, ID(file));
}

struct gpu_usage gpu_usage_of(struct check *check, bool with_reach)
{
    struct model *model = check->model;
    struct survey self = {.check = check, .with_reach = with_reach};
    note_loads(&self);
    add_uses_by_name(&self);
    for (struct file_cursor it = view_all_files(&model->view); file_cursor_next(&it);) {
        const struct file *file = it.file;
        if (file->kind != FILE_TARGET || file->link_to || file->is_alias || !file->owner
            || !world_judges(model->world, file) || model_is_foreign(model, file))
            continue;
        /* --import reports on what it has loaded alone. */
        if (model->observations && model->observations->is_all_that_counts
            && !id_map_get(&self.reached, ID(file)))
            continue;
        add_runtime(&self, file);
        if (!is_stray(&self, file))
            add_code(&self, file);
    }
    LIST_EACH (package, &self.usage.packages)
        gpu_package_settle(*package);
    return self.usage;
}

const struct file *gpu_driver_library(struct check *check)
{
    const char *driver = machine_table(check->model)->driver_library;
    const struct file *found = NULL;
    const struct load *any = NULL;
    bool is_asked_for = false;
    LIST_EACH (root, &check->roots) {
        const struct load *load = &(*root)->load;
        any = any || !load->root ? any : load;
        LIST_EACH (dependency, &load->dependencies) {
            if (!text_equal(dependency->name, driver))
                continue;
            is_asked_for = true;
            const struct file *own = dependency->loaded ? dependency->loaded->file : NULL;
            /* Where search paths lead to several, that of a required import counts. */
            if (own && own != found
                && (!found || route_to(&check->roots, *root).reach == REACH_REQUIRED))
                found = own;
        }
    }
    /* A runtime that is linked in opens the driver with no sign of it. */
    if (!is_asked_for && any) {
        struct query query = {.name = driver,
                              .requester = any->root,
                              .program = any->process->program,
                              .opened = true,
                              .musl = any->process->musl};
        found = search_run(&check->model->ldso, &query).found;
    }
    /* A toolkit's stub is no driver, and has a finding of its own. */
    return found && found->facts.kind == OBJECT_LIBRARY && !text_ends(found->folder, "/stubs")
             ? found
             : NULL;
}
