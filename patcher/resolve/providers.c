#include "patcher/resolve/providers.h"

#include <limits.h>

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/resolve/assumed_libraries.h"
#include "patcher/resolve/cache.h"
#include "patcher/resolve/declared.h"
#include "patcher/resolve/stack_major.h"
#include "patcher/resolve/traced.h"

enum standing {
    STANDING_NONE,
    STANDING_OTHER_TARGET,
    STANDING_IN_CATALOG,
    STANDING_REQUIRED,
    STANDING_REQUIRED_AND_IN_CATALOG, /* over a copy that another requirement bundles */
    STANDING_OWN,
    STANDING_BESIDE
};

/* The best candidates met so far. */
struct contest {
    struct model *model;
    const struct file *requester;
    enum standing standing;
    struct files leaders;
    struct id_map places; /* of the leaders in their list, by both kinds of sameness */
};

/* A wheel that is named beside several environments is taken to go into only one of them. */
static bool is_within_reach(const struct world *world, const struct target *ours,
                            const struct target *theirs)
{
    if (world->wheel_site && ours->type == TARGET_SITE && !theirs->root)
        return targets_share_environment(ours, world->wheel_site);
    return targets_can_meet(ours, theirs);
}

static bool is_eligible(struct model *model, const struct file *requester,
                        const struct file *candidate)
{
    const struct object_facts *facts = &candidate->facts;
    return facts->kind == OBJECT_LIBRARY && !files_are_one(candidate, requester)
        && architecture_compatible(&facts->architecture, &requester->facts.architecture)
        && is_within_reach(model->world, requester->target, candidate->target)
        && !text_ends(candidate->folder, "/stubs")
        && !text_starts(path_name(candidate->folder), ALIAS_FOLDER)
        && !(facts->soname && catalog_roles(model->catalog, facts->soname) & ROLE_DRIVER)
        && !stack_majors_clash(model, requester, candidate);
}

static enum standing standing_of(struct model *model, const struct file *requester,
                                 const struct file *candidate)
{
    const struct distribution *ours = requester->owner;
    const struct distribution *theirs = candidate->owner;
    if (!is_eligible(model, requester, candidate))
        return STANDING_NONE;
    if (distribution_has_file(ours, candidate))
        return text_equal(candidate->folder, requester->folder) ? STANDING_BESIDE : STANDING_OWN;
    bool in_catalog = catalog_knows_distribution(model->catalog, theirs->metadata.name);
    if (requirements_reach(&model->requirements, ours, theirs))
        return in_catalog ? STANDING_REQUIRED_AND_IN_CATALOG : STANDING_REQUIRED;
    if (in_catalog
        && (catalog_distribution_has_stack(model->catalog, theirs->metadata.name)
            || is_declared(model, ours, theirs->metadata.name)))
        return STANDING_IN_CATALOG;
    return targets_share_environment(ours->target, theirs->target)
                && !traced_wants(model, candidate->name)
             ? STANDING_NONE
             : STANDING_OTHER_TARGET;
}

/* Links to one file, and the copies that a wheel holds in place of links, are one library. */
static void add_leader(struct contest *contest, const struct file *candidate)
{
    struct arena *arena = contest->model->arena;
    const char *soname = candidate->facts.soname;
    struct id content = file_content_id(candidate);
    struct id library = soname ? (struct id){text_hash(soname) + 31 * text_hash(candidate->folder),
                                             (uintptr_t)candidate->owner}
                               : content;
    size_t *place = id_map_get(&contest->places, content);
    place = place ? place : id_map_get(&contest->places, library);
    if (place && contest->leaders.items) {
        const struct file **leader = &contest->leaders.items[*place];
        if (text_equal(candidate->name, soname) && !text_equal(candidate->name, (*leader)->name))
            *leader = candidate;
        return;
    }
    place = id_map_ensure(arena, &contest->places, content, sizeof *place);
    *place = contest->leaders.count;
    id_map_put(arena, &contest->places, library, place);
    LIST_PUSH(arena, &contest->leaders, candidate);
}

static void enter(struct contest *contest, const struct file *candidate)
{
    enum standing standing = standing_of(contest->model, contest->requester, candidate);
    if (standing == STANDING_NONE || standing < contest->standing)
        return;
    if (standing > contest->standing)
        *contest = (struct contest){
            .model = contest->model, .requester = contest->requester, .standing = standing};
    add_leader(contest, candidate);
}

static struct provider result_of(const struct contest *contest, enum provider_kind kind)
{
    if (contest->leaders.count == 0)
        return (struct provider){0};
    return (struct provider){.kind = contest->leaders.count > 1 ? PROVIDER_AMBIGUOUS : kind,
                             .files = contest->leaders};
}

static struct provider among(struct contest *contest, struct file_cursor candidates,
                             const char *name)
{
    while (file_cursor_next(&candidates))
        if (text_equal(candidates.file->name, name))
            enter(contest, candidates.file);
    return result_of(contest, PROVIDER_FILE);
}

/* The nearest circles are tried first, since thousands of files can share a name. Beyond the
 * requester's folder, all the files of one distribution and major get the same answer. */
static struct provider from_files(struct model *model, const struct file *requester,
                                  const char *name)
{
    struct contest contest = {.model = model, .requester = requester};
    const struct view *view = &model->view;
    if (!view_first(view, BY_NAME, name))
        return (struct provider){0};
    const struct file *beside = view_find(view, requester->folder, name);
    if (beside && beside->owner == requester->owner)
        enter(&contest, beside);
    if (contest.leaders.count)
        return result_of(&contest, PROVIDER_FILE);

    const struct architecture *machine = &requester->facts.architecture;
    const char *key = arena_printf(
        model->arena, "%p %p %u %u %u %s", (const void *)requester->owner,
        text_equal(requester->name, name) ? (const void *)requester : NULL, machine->machine,
        machine->bits, stack_major_for(model, requester, name), name);
    struct map *known = &view_memory(model)->providers;
    struct provider *provider = map_get(known, key);
    if (!provider) {
        provider = map_ensure(model->arena, known, key, sizeof *provider);
        *provider = among(&contest, view_files_owned(view, requester->owner, name), name);
        if (!provider->kind)
            *provider = among(&contest, view_files(view, BY_NAME, name), name);
    }
    return *provider;
}

enum other_name { BY_ITS_SONAME, WITH_A_HASH, WITH_A_VERSION, OTHER_NAME_COUNT };

static bool is_other_name(enum other_name form, const struct file *candidate, const char *wanted,
                          struct arena *arena)
{
    const char *plain = library_name_unhashed(arena, candidate->name);
    if (form == WITH_A_HASH)
        return plain != candidate->name
            && (text_equal(plain, wanted)
                || (library_name_version(wanted) && library_name_extends(plain, wanted)));
    return form == BY_ITS_SONAME
        || (text_ends(wanted, ".so") && library_name_extends(plain, wanted));
}

static struct provider from_other_names(struct model *model, const struct file *requester,
                                        const char *name)
{
    const char *stem = library_name_stem(model->arena, name);
    for (enum other_name form = 0; form < OTHER_NAME_COUNT; form++) {
        struct contest contest = {.model = model, .requester = requester};
        struct file_cursor it = form == BY_ITS_SONAME ? view_files(&model->view, BY_SONAME, name)
                                                      : view_files(&model->view, BY_STEM, stem);
        while (file_cursor_next(&it)) {
            /* Another distribution's hash changes with its next release. */
            bool may_change =
                it.file->owner != requester->owner && library_name_is_hashed(it.file->name);
            if (!may_change && !text_equal(it.file->name, name)
                && is_other_name(form, it.file, name, model->arena))
                enter(&contest, it.file);
        }
        if (contest.leaders.count)
            return result_of(&contest, PROVIDER_ALIAS);
    }
    return (struct provider){0};
}

static struct provider from_assumed(struct files promised, enum provider_kind kind)
{
    struct provider provider = {.kind = promised.count ? kind : PROVIDER_NONE, .files = promised};
    LIST_EACH (file, &promised)
        if ((*file)->assumed->major != promised.items[0]->assumed->major
            || !text_equal((*file)->name, promised.items[0]->name))
            provider.kind = PROVIDER_AMBIGUOUS;
    return provider;
}

static struct provider from_versioned_assumed(struct model *model, const struct file *requester,
                                              const char *name)
{
    struct files all = {0};
    struct strings names = catalog_versioned_names(
        model->catalog, name, stack_major_for(model, requester, name), model->arena);
    LIST_EACH (versioned, &names) {
        struct files promised = assumed_libraries_of(model, requester, *versioned);
        LIST_EACH (file, &promised)
            LIST_PUSH(model->arena, &all, *file);
    }
    return from_assumed(all, PROVIDER_ALIAS);
}

struct provider provider_find_file(struct model *model, const struct file *requester,
                                   const char *name)
{
    struct provider provider = {0};
    if (requester->owner)
        provider = from_files(model, requester, name);
    return provider.kind
             ? provider
             : from_assumed(assumed_libraries_of(model, requester, name), PROVIDER_FILE);
}

static bool could_name_a_file(const char *name)
{
    return name[strspn(name, ".")] && !strchr(name, '/') && strlen(name) <= NAME_MAX;
}

struct provider provider_find(struct model *model, const struct file *requester, const char *name)
{
    if (!requester->owner || !could_name_a_file(name)
        || catalog_roles(model->catalog, name) & ROLE_DRIVER)
        return (struct provider){0};
    const char *driver = catalog_driver_meant_by(model->catalog, name);
    if (driver)
        return (struct provider){.kind = PROVIDER_ALIAS, .host_name = driver};

    struct provider provider = from_files(model, requester, name);
    if (!provider.kind)
        provider = from_other_names(model, requester, name);
    if (!provider.kind)
        provider = from_assumed(assumed_libraries_of(model, requester, name), PROVIDER_FILE);
    return provider.kind ? provider : from_versioned_assumed(model, requester, name);
}
