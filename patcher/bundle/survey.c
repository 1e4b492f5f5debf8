/* The walk follows the loader: from each root it goes breadth first, a file inherits the DT_RPATH
 * of those above it, and a name that one file of a process has found serves all the others. Modules
 * are the first roots and programs the next, so a library is seen as they would load it. */
#include "patcher/bundle/survey.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/resolve/dlopen_calls.h"

/* A file whose needs are to be met. */
struct visit {
    const struct file *file;    /* in the wheel */
    const struct loaded *there; /* the same on the build machine */
    bool is_included;
};

struct walk {
    struct model *model;
    struct build_machine *machine;
    const struct policy *policy;
    struct survey survey;
    struct id_map visited;  /* by file */
    struct map by_original; /* from a resolved path to its copy */
    struct map by_name;     /* the first copy that a name led to, from any root */

    /* Of the current root. */
    struct map loaded; /* from a name to its copy */
    struct {
        LIST_OF(struct visit);
    } visits;
    bool is_program;
};

void copy_rename(struct copy *copy, const char *name, struct arena *arena)
{
    struct file *file = copy->file;
    file_set_place(file, path_join(arena, file->folder, name), arena);
    file->listed_name = path_join(arena, path_folder(arena, file->listed_name), name);
}

/* The folder is at the wheel's root, unless that is purelib and holds no binary. */
static void place_copy(const struct model *model, struct file *file, const char *name)
{
    const struct world *world = model->world;
    const struct wheel *wheel = &world->wheel->wheel;
    struct arena *arena = model->arena;
    const struct file *sponsor = world->files.items[0];
    LIST_EACH (other, &world->files)
        if (wheel->members[(*other)->member].scheme == SCHEME_ROOT)
            sponsor = *other;
    bool has_root_sponsor = wheel->members[sponsor->member].scheme == SCHEME_ROOT;
    const char *suffix = model->settings->bundling.folder_suffix;
    const char *rest = path_fold(arena, arena_printf(arena, "%s%s/%s", wheel->name.distribution,
                                                     suffix ? suffix : ".libs", name));
    file_set_place(file, path_join(arena, world->site, rest), arena);
    file->listed_name = rest;
    if (!has_root_sponsor && wheel->purelib != PURELIB_FALSE)
        file->listed_name =
            arena_printf(arena, "%.*s/platlib/%s", (int)strcspn(sponsor->listed_name, "/"),
                         sponsor->listed_name, rest);
    file->schemes = has_root_sponsor ? sponsor->schemes : IN_PLATLIB;
    file->target = sponsor->target;
    file->owner = sponsor->owner;
    file->member = sponsor->member;
}

static struct copy *copy_of(struct walk *self, const struct file *found)
{
    struct arena *arena = self->model->arena;
    const struct disk *disk = self->machine->host.disk;
    const char *original = disk->resolve(disk, found->path, arena);
    original = original ? original : found->path;
    struct copy *copy = map_ensure(arena, &self->by_original, original, sizeof *copy);
    if (copy->file)
        return copy;
    *copy = (struct copy){.file = ARENA_NEW(arena, struct file), .found = found};
    *copy->file = (struct file){.kind = FILE_TARGET,
                                .is_bundled = true,
                                .as_read = copy->file,
                                .disk_path = original,
                                .status = found->status,
                                .facts = found->facts,
                                .search_path = found->search_path};
    place_copy(self->model, copy->file, path_name(original));
    LIST_PUSH(arena, &self->survey.copies, copy);
    return copy;
}

static void enter(struct walk *self, struct visit visit, const struct file *there,
                  const struct loaded *needed_by)
{
    struct arena *arena = self->model->arena;
    if (!id_map_add(arena, &self->visited, ID(visit.file)))
        return;
    struct loaded *loaded = ARENA_NEW(arena, struct loaded);
    *loaded = (struct loaded){.file = there, .origin = there->folder, .needed_by = needed_by};
    visit.there = loaded;
    LIST_PUSH(arena, &self->visits, visit);
}

static void seek(struct walk *self, const struct visit *visit, struct demand *demand)
{
    struct model *model = self->model;
    struct query query = {.name = demand->name,
                          .requester = visit->there,
                          .opened = demand->is_opened,
                          .musl = self->policy->libc == POLICY_MUSL};
    struct copy *copy = map_get(&self->loaded, demand->name);
    const struct file *found = copy ? copy->found : build_machine_find(self->machine, query);
    if (!found) {
        demand->sought = build_machine_folders(self->machine, query);
        return;
    }
    if (catalog_roles(model->catalog, file_soname(found)) & ROLE_DRIVER) {
        demand->supply.kind = SUPPLY_DRIVER;
        return;
    }
    /* Nothing could lead a file that is not edited to the copy. */
    if (!model_may_change(model, visit->file))
        return;
    copy = demand->copy = copy_of(self, found);
    copy->is_included |= demand->supply.kind == SUPPLY_INCLUDED;
    if (demand->is_opened && !copy->opened_as)
        copy->opened_as = path_name(demand->name);
    map_put(model->arena, &self->loaded, demand->name, copy);
    if (!map_get(&self->by_name, demand->name))
        map_put(model->arena, &self->by_name, demand->name, copy);
    enter(self, (struct visit){.file = copy->file, .is_included = copy->is_included}, found,
          demand->is_opened ? NULL : visit->there);
}

static struct demand demand_of(struct walk *self, const struct visit *visit, const char *name)
{
    return (struct demand){.file = visit->file,
                           .name = name,
                           .supply = supply_of(self->model, self->policy, visit->file, name),
                           .is_for_program = self->is_program};
}

static bool is_to_bundle(const struct demand *demand)
{
    return demand->supply.kind == SUPPLY_NONE || demand->supply.kind == SUPPLY_INCLUDED;
}

static void meet_need(struct walk *self, const struct visit *visit, const char *name)
{
    struct demand demand = demand_of(self, visit, name);
    if (is_to_bundle(&demand))
        seek(self, visit, &demand);
    else if (demand.supply.kind == SUPPLY_OWN)
        enter(self, (struct visit){.file = demand.supply.file}, demand.supply.file, visit->there);
    LIST_PUSH(self->model->arena, &self->survey.demands, demand);
}

/* What a bundled library cannot do without comes along, and so does all that an included one opens.
 * The wheel's own files may well expect their host to have what they open. */
static void meet_call(struct walk *self, const struct visit *visit, const struct dlopen_call *call)
{
    struct demand first = {0};
    LIST_EACH (name, &call->names) {
        struct demand demand = demand_of(self, visit, *name);
        demand.is_opened = true;
        if (visit->is_included && demand.supply.kind >= SUPPLY_WHEEL
            && !strings_match(&self->model->settings->excluded, *name))
            demand.supply = (struct supply){.kind = SUPPLY_INCLUDED};
        if (demand.supply.kind == SUPPLY_NONE && (!visit->file->is_bundled || call->optional))
            continue;
        if (is_to_bundle(&demand))
            seek(self, visit, &demand);
        first = first.file && !demand.copy ? first : demand;
        if (!demand.sought.count)
            break;
    }
    if (first.copy || (first.file && !call->optional))
        LIST_PUSH(self->model->arena, &self->survey.demands, first);
}

static void walk_from(struct walk *self, const struct file *root)
{
    self->loaded = (struct map){0};
    self->visits.count = 0;
    self->is_program = root->facts.kind == OBJECT_PROGRAM;
    enter(self, (struct visit){.file = root}, root, NULL);
    for (size_t i = 0; i < self->visits.count; i++) {
        struct visit visit = self->visits.items[i];
        LIST_EACH (name, &visit.file->facts.needed)
            meet_need(self, &visit, *name);
        LIST_EACH (name, &visit.file->facts.filters)
            meet_need(self, &visit, *name);
        const struct dlopen_calls *calls = dlopen_calls_of(self->model, visit.file);
        LIST_EACH (call, calls)
            meet_call(self, &visit, call);
    }
}

static int rank_as_root(const struct file *file)
{
    if (file->is_module)
        return 0;
    return file->facts.kind == OBJECT_PROGRAM ? 1 : 2;
}

struct survey survey_run(struct model *model, struct build_machine *machine,
                         const struct policy *policy)
{
    struct walk self = {.model = model, .machine = machine, .policy = policy};
    for (int rank = 0; rank <= 2; rank++)
        LIST_EACH (file, &model->world->files)
            if (rank_as_root(*file) == rank && (*file)->facts.kind != OBJECT_OTHER
                && !model_is_foreign(model, *file))
                walk_from(&self, *file);

    /* A plug-in often has no path of its own to what its module has loaded. */
    LIST_EACH (demand, &self.survey.demands)
        if (is_to_bundle(demand) && !demand->copy && !demand->is_opened
            && model_may_change(model, demand->file))
            demand->copy = map_get(&self.by_name, demand->name);
    return self.survey;
}
