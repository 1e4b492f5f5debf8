/* The wheel is loaded on paper, on the build machine, by the loader's own walk. Each search of that
 * walk comes here, and ends in one of three ways: somebody else supplies the name, and the walk
 * goes no further; a file of the wheel answers; or a library of the machine does, and becomes a
 * copy.
 *
 * Modules are the first roots, programs the next, and then what nothing has loaded, so that a
 * library is seen as its users would load it. The first answer that a file gets for a name stays.
 */
#include "patcher/bundle/survey.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/bundle/choice.h"
#include "patcher/bundle/copies.h"
#include "patcher/bundle/included.h"
#include "patcher/bundle/ways.h"
#include "patcher/ldso/process.h"
#include "patcher/resolve/dlopen_calls.h"

struct walk {
    struct bundler *bundler;
    struct model *model;
    struct ldso *loader;
    struct id_map copies;     /* by the content of the original */
    struct id_map given;      /* the same, for the files of --add-file */
    struct id_map demands;    /* by file: a map from the name */
    struct id_map visited;    /* by file of the wheel */
    struct map first_answers; /* by name: the library that it first led to, from any root */
    struct strings left_out;  /* names that the check is to leave alone */
    struct strings patterns_of_paths;
    bool has_mpi;    /* the user has chosen to bundle one, and so all its parts */
    bool is_plug_in; /* the current root comes into a process that has loaded the modules */
};

static struct copy *copy_for(const struct walk *self, const struct file *file)
{
    return file->kind == FILE_HOST ? id_map_get(&self->copies, file_content_id(file)) : NULL;
}

static struct copy *make_copy(struct walk *self, const struct file *found)
{
    self->has_mpi |= (catalog_roles(self->model->catalog, file_soname(found)) & ROLE_MPI) != 0;
    if (!copy_for(self, found))
        id_map_put(self->model->arena, &self->copies, file_content_id(found),
                   copies_add(self->bundler, found));
    return copy_for(self, found);
}

static const struct file *in_wheel(const struct walk *self, const struct file *file)
{
    return copy_for(self, file) ? copy_for(self, file)->file : file;
}

static struct demand *demand_for(struct walk *self, const struct file *requester, const char *name)
{
    struct arena *arena = self->model->arena;
    const struct file *file = in_wheel(self, requester);
    struct map *by_name = id_map_ensure(arena, &self->demands, ID(file), sizeof *by_name);
    struct demand *demand = map_ensure(arena, by_name, name, sizeof *demand);
    if (!demand->file)
        *demand = (struct demand){
            .file = file, .name = name, .plain_name = name, .supply.kind = SUPPLY_NONE};
    return demand;
}

static bool is_lacking(const struct demand *demand)
{
    return !demand->copy
        && (demand->supply.kind == SUPPLY_NONE || demand->supply.kind == SUPPLY_INCLUDED);
}

/* The library that the walk goes on with, or NULL. */
static const struct file *library_of(const struct demand *demand)
{
    if (demand->copy)
        return demand->copy->found;
    return demand->supply.kind == SUPPLY_OWN ? demand->supply.file : NULL;
}

static bool is_excluded_by_path(struct walk *self, const struct file *found)
{
    if (!found || found->kind != FILE_HOST)
        return false;
    LIST_EACH (pattern, &self->model->settings->excluded) {
        struct strings one = {pattern, 1, 1};
        if (strchr(*pattern, '/')
            && (strings_match(&one, found->path)
                || strings_match(&one, build_machine_original(self->bundler->machine, found)))) {
            strings_add_once(self->model->arena, &self->patterns_of_paths, *pattern);
            return true;
        }
    }
    return false;
}

static const struct file *seek(struct walk *self, const struct query *query, struct demand *demand)
{
    const struct file *user = query->requester->file;
    struct candidates both = build_machine_find(self->loader, query);
    const struct file *found = choice_by_symbols(self->model, user, both.linked, both.loaded.found);
    if (both.linked && both.loaded.found && !files_are_one(both.linked, both.loaded.found))
        demand->passed_over = found == both.linked ? both.loaded.found : both.linked;
    demand->needs_entry = found != both.loaded.found || !both.loaded.path_owner;
    if (!self->is_plug_in || (found && found->kind != FILE_HOST))
        return found;
    /* The loader does not search for a name that it has loaded. */
    const struct file *earlier = map_get(&self->first_answers, query->name);
    demand->needs_entry |= earlier != NULL;
    demand->passed_over = earlier ? NULL : demand->passed_over;
    return choice_by_symbols(self->model, user, earlier, found);
}

static void take_own(struct demand *demand, const struct file *own)
{
    demand->supply = (struct supply){SUPPLY_OWN, own};
    if (own->is_given || !text_equal(demand->name, demand->plain_name))
        demand->plain_name = own->name;
}

/* The machine has a library for a name that nobody else is sure to supply. */
static void take_found(struct walk *self, struct demand *demand, const struct file *found)
{
    const struct file *own = choice_of_own(self->model, found, demand->plain_name);
    own = own ? own : id_map_get(&self->given, file_content_id(found));
    const char *driver = copies_driver_name(self->bundler, found);
    bool is_included = demand->supply.kind == SUPPLY_INCLUDED;
    bool is_mpi = catalog_roles(self->model->catalog, file_soname(found)) & ROLE_MPI;
    if (driver) {
        demand->supply = (struct supply){.kind = SUPPLY_DRIVER};
        demand->plain_name = driver;
    } else if (own) {
        take_own(demand, own);
        demand->needs_entry = true;
    } else if (is_mpi && !is_included && !self->has_mpi) {
        demand->supply = (struct supply){.kind = SUPPLY_NONE};
        demand->needs_choice = true;
        strings_add_once(self->model->arena, &self->left_out, demand->name);
    } else if (model_may_change(self->model, demand->file)) {
        demand->copy = make_copy(self, found);
        demand->copy->is_included |= is_included;
        demand->copy->overrides_wheel |= is_included && demand->supply.file;
        demand->supply = (struct supply){.kind = is_included ? SUPPLY_INCLUDED : SUPPLY_NONE};
    } else {
        demand->supply = (struct supply){.kind = SUPPLY_NONE};
    }
}

/* All that an included library opens comes along, although another wheel has it. */
static struct supply supply_for(struct walk *self, const struct file *requester, const char *name,
                                bool is_opened)
{
    struct supply supply =
        supply_of(self->model, self->bundler->policy, in_wheel(self, requester), name);
    const struct copy *opener = is_opened ? copy_for(self, requester) : NULL;
    if (opener && opener->is_included && (supply.kind == SUPPLY_WHEEL || supply.kind == SUPPLY_NONE)
        && !strings_match(&self->model->settings->excluded, name))
        supply.kind = SUPPLY_INCLUDED;
    return supply;
}

/* A namesake in the wheel that the file does not load, and a wheel that only an extra installs, are
 * the last resort. */
static bool is_sure(struct walk *self, const struct demand *demand)
{
    const struct supply *supply = &demand->supply;
    if (supply->kind == SUPPLY_WHEEL)
        return !supply_rests_on_extra(self->model, demand->file, supply->file)
            || strings_match(&self->model->settings->excluded, demand->plain_name);
    if (supply->kind == SUPPLY_OWN)
        return policy_guarantees(self->bundler->policy, demand->plain_name)
            || strings_match(&self->model->settings->excluded, demand->plain_name);
    return supply->kind != SUPPLY_NONE && supply->kind != SUPPLY_INCLUDED;
}

static void decide(struct walk *self, struct query query, struct demand *demand)
{
    const struct settings *settings = self->model->settings;
    const struct file *found = seek(self, &query, demand);
    if (found && found->kind != FILE_HOST) {
        demand->supply = (struct supply){SUPPLY_OWN, found};
        return;
    }
    if (strchr(demand->name, '/')) {
        demand->plain_name = query.name = path_name(found ? file_soname(found) : demand->name);
        found = found ? found : seek(self, &query, demand);
    }
    demand->supply = supply_for(self, query.requester->file, demand->plain_name, query.opened);
    enum supply_kind kind = demand->supply.kind;
    if ((kind == SUPPLY_NONE || kind == SUPPLY_PYTHON || kind == SUPPLY_HOST)
        && (is_excluded_by_path(self, found) || strings_match(&settings->excluded, demand->name)))
        demand->supply.kind = SUPPLY_EXCLUDED;

    if (demand->supply.kind == SUPPLY_EXCLUDED) {
        demand->plain_name = demand->name;
        strings_add_once(self->model->arena, &self->left_out, demand->name);
        ways_note(self->bundler, self->loader, &query, true);
    } else if (is_sure(self, demand)) {
        if (!demand->supply.file && strings_match(&settings->excluded, demand->plain_name))
            ways_note(self->bundler, self->loader, &query, false);
    } else if (found && found->kind == FILE_HOST) {
        take_found(self, demand, found);
    } else if (found) {
        take_own(demand, found);
    } else if (kind == SUPPLY_OWN) {
        demand->needs_entry = false;
        demand->is_guess = true;
    } else {
        demand->sought = build_machine_folders(self->loader, &query);
    }
}

static struct answer answer_query(void *context, const struct query *query)
{
    struct walk *self = context;
    struct demand *demand = demand_for(self, query->requester->file, query->name);
    if (is_lacking(demand))
        decide(self, *query, demand);
    return (struct answer){.found = library_of(demand), .via = VIA_DEFAULT};
}

/* What a file cannot do without comes along, and so does what --include asks for. A name that
 * somebody else supplies settles its call. */
static const struct dlopen_calls *calls_to_follow(void *context, const struct file *file)
{
    struct walk *self = context;
    struct dlopen_calls *followed = ARENA_NEW(self->model->arena, struct dlopen_calls);
    const struct dlopen_calls *calls = dlopen_calls_of(self->model, in_wheel(self, file));
    LIST_EACH (call, calls) {
        struct dlopen_call kept = {.optional = call->optional};
        LIST_EACH (name, &call->names) {
            enum supply_kind kind = supply_for(self, file, *name, true).kind;
            if (!call->optional || kind == SUPPLY_INCLUDED)
                LIST_PUSH(self->model->arena, &kept.names, *name);
            if (kind != SUPPLY_NONE && kind != SUPPLY_INCLUDED)
                break;
        }
        if (kept.names.count)
            LIST_PUSH(self->model->arena, followed, kept);
    }
    return followed;
}

/* Of a call whose names all fail, the last is the one that somebody else may supply. */
static struct demand *demand_of(struct walk *self, const struct dependency *dependency)
{
    const struct file *requester = dependency->requester->file;
    struct demand *demand = demand_for(self, requester, dependency->name);
    if (dependency->call && !dependency->loaded) {
        const struct strings *names = &dependency->call->names;
        struct demand *last = demand_for(self, requester, names->items[names->count - 1]);
        return is_lacking(last) ? demand : last;
    }
    if (dependency->answer.via == VIA_LOADED && dependency->loaded && is_lacking(demand)) {
        demand->copy = model_may_change(self->model, demand->file)
                         ? copy_for(self, dependency->loaded->file)
                         : NULL;
        demand->needs_entry = false;
        if (dependency->loaded->file->kind != FILE_HOST)
            take_own(demand, dependency->loaded->file);
    }
    return demand;
}

static void note_dependency(struct walk *self, const struct file *root,
                            const struct dependency *dependency)
{
    struct arena *arena = self->model->arena;
    struct demand *demand = demand_of(self, dependency);
    /* The wheel's own files may well expect their host to have what they open. */
    if (is_lacking(demand)
        && (dependency_is_optional(dependency) || (dependency->call && !demand->file->is_bundled)))
        return;
    demand->is_opened = dependency->call && (demand->is_opened || !demand->is_listed);
    if (!demand->is_listed)
        LIST_PUSH(arena, &self->bundler->demands, demand);
    demand->is_listed = true;

    if (library_of(demand) && !map_get(&self->first_answers, demand->name))
        map_put(arena, &self->first_answers, demand->name, library_of(demand));
    if (demand->copy && dependency->call)
        strings_add_once(arena, &demand->copy->names, path_name(demand->name));
    if (demand->copy && root->kind != FILE_HOST && !dependency_is_deferred(dependency))
        demand->copy->is_linked = true;
    if (demand->supply.kind == SUPPLY_PYTHON && root->facts.kind == OBJECT_PROGRAM)
        LIST_PUSH(arena, &demand->programs, root);
    else
        demand->is_for_python = true;
}

static void walk_from(struct walk *self, const struct file *root)
{
    struct arena scratch = {0};
    struct process process;
    struct load load;
    process_start_empty(&process, self->loader, self->bundler->policy->libc == POLICY_MUSL,
                        &scratch);
    process_open(&process, root, &load);
    process.program = root->facts.kind == OBJECT_PROGRAM ? load.root : NULL;
    process_follow_dlopen(&process, &load);
    LIST_EACH (dependency, &load.dependencies)
        note_dependency(self, root, dependency);
    LIST_EACH (loaded, &load.loaded)
        id_map_add(self->model->arena, &self->visited, ID(in_wheel(self, (*loaded)->file)));
    arena_release(&scratch);
}

enum rank { RANK_MODULE, RANK_PROGRAM, RANK_TOP_LIBRARY, RANK_LIBRARY, RANK_COUNT };

static enum rank rank_of(const struct file *file, const struct map *needed)
{
    if (file->is_module || file->facts.kind == OBJECT_PROGRAM)
        return file->is_module ? RANK_MODULE : RANK_PROGRAM;
    return map_get(needed, file->name) ? RANK_LIBRARY : RANK_TOP_LIBRARY;
}

static void walk_from_wheel(struct walk *self)
{
    struct model *model = self->model;
    struct map needed = {0};
    for (struct file_cursor it = view_all_files(&model->view); file_cursor_next(&it);) {
        LIST_EACH (name, &it.file->facts.needed)
            map_add(model->arena, &needed, *name);
        self->has_mpi |= (catalog_roles(model->catalog, file_soname(it.file)) & ROLE_MPI) != 0;
        if (it.file->is_given)
            id_map_put(model->arena, &self->given, file_content_id(it.file), it.file);
    }
    for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
        self->is_plug_in = rank > RANK_PROGRAM;
        for (struct file_cursor it = view_all_files(&model->view); file_cursor_next(&it);)
            if (rank_of(it.file, &needed) == rank && it.file->facts.kind != OBJECT_OTHER
                && !model_is_foreign(model, it.file) && !model_is_spare(model, it.file)
                && !(self->is_plug_in && id_map_get(&self->visited, ID(it.file))))
                walk_from(self, it.file);
    }
}

static void include(struct walk *self, const char *name, const struct file *library)
{
    const struct file *found = map_get(&self->first_answers, name);
    found = found ? found : library;
    if (found->kind != FILE_HOST || id_map_get(&self->given, file_content_id(found)))
        return;
    struct copy *copy = make_copy(self, found);
    copy->is_included = true;
    if (!copy->overrides_wheel)
        strings_add_once(self->model->arena, &copy->names, name);
    if (!id_map_get(&self->visited, ID(copy->file)))
        walk_from(self, copy->found);
}

static void walk_from_included(struct walk *self)
{
    struct inclusions inclusions = included_find(self->bundler);
    LIST_EACH (inclusion, &inclusions)
        include(self, inclusion->name, inclusion->library);
}

/* What the host's own libraries open is the host's business. A script needs a module that can load
 * the copy for it. */
static bool is_for_wheel(struct walk *self, const struct real_load *load)
{
    if (load->asker != ASKED_BY_MACHINE)
        return load->asker == ASKED_BY_WHEEL || load->module;
    const struct file *requester = view_find_path(self->loader->view, load->requester);
    return requester && copy_for(self, requester);
}

static bool is_nobodys(struct walk *self, const char *name)
{
    struct model *model = self->model;
    enum supply_kind kind =
        supply_of(model, self->bundler->policy, view_first_file(&model->view), name).kind;
    return kind == SUPPLY_INCLUDED
        || (kind == SUPPLY_NONE
            && (self->has_mpi || !(catalog_roles(model->catalog, name) & ROLE_MPI)));
}

static void walk_from_opened(struct walk *self)
{
    LIST_EACH (load, self->bundler->real_loads) {
        const struct file *found = real_load_is_by_name(load) && is_for_wheel(self, load)
                                     ? view_find_path(self->loader->view, load->found)
                                     : NULL;
        if (!found || found->facts.kind != OBJECT_LIBRARY)
            continue;
        if (is_excluded_by_path(self, found))
            strings_add_once(self->model->arena, &self->left_out, load->name);
        else if (is_nobodys(self, load->name) && is_nobodys(self, file_soname(found))
                 && !copies_driver_name(self->bundler, found))
            include(self, load->name, found);
    }
}

static void exclude_by_name(struct walk *self)
{
    struct arena *arena = self->model->arena;
    struct strings *excluded = &self->bundler->settings->excluded;
    *excluded = strings_without(arena, excluded, &self->patterns_of_paths);
    LIST_EACH (name, &self->left_out)
        if (!strings_match(excluded, *name))
            LIST_PUSH(arena, excluded, pattern_of_text(*name, arena));
}

void survey_run(struct bundler *bundler)
{
    struct walk self = {.bundler = bundler, .model = bundler->model};
    self.loader = build_machine_loader(
        bundler->machine, &self.model->view,
        (struct ldso_hooks){.dlopen_calls = calls_to_follow, .search = answer_query}, &self);
    bundler->loader = self.loader;
    walk_from_wheel(&self);
    walk_from_included(&self);
    walk_from_opened(&self);
    exclude_by_name(&self);

    /* A file often has no path of its own to what another has loaded. */
    LIST_EACH (demand, &bundler->demands) {
        const struct file *earlier = map_get(&self.first_answers, (*demand)->name);
        if (is_lacking(*demand) && earlier && !(*demand)->is_opened
            && model_may_change(self.model, (*demand)->file))
            (*demand)->copy = copy_for(&self, earlier);
    }
}
