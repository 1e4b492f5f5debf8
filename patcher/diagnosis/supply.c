#include "patcher/diagnosis/supply.h"

#include <limits.h>

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/inventory/library_name.h"
#include "patcher/loader/cuda_major.h"
#include "patcher/loader/promises.h"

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
    struct loader *loader;
    struct object *requester;
    enum standing standing;
    struct objects leaders;
};

static const char *known_name(struct arena *arena, const struct object *object)
{
    const char *soname = object->binary->facts.soname;
    return library_name_unhashed(arena, soname ? soname : object->name);
}

bool cuda_majors_clash(struct loader *loader, struct object *requester, struct object *library)
{
    if (!catalog_knows_library(loader->catalog, known_name(loader->scene->arena, library)))
        return false;
    unsigned wanted = cuda_major_of(loader, requester);
    unsigned offered = cuda_major_of(loader, library);
    return wanted && offered && wanted != offered;
}

bool object_is_driver_stub(const struct catalog *catalog, const struct object *object)
{
    /* A real driver needs the C library at least. The toolkit's stubs need nothing. */
    const struct object_facts *facts = &object->binary->facts;
    return facts->soname && catalog_roles(catalog, facts->soname) & ROLE_DRIVER
        && (facts->needed.count == 0 || text_ends(object->folder, "/stubs"));
}

static enum standing standing_of(struct loader *loader, struct object *requester,
                                 struct object *candidate)
{
    struct package *ours = requester->package;
    struct package *theirs = candidate->package;
    const struct object_facts *facts = &candidate->binary->facts;
    if (facts->kind != OBJECT_LIBRARY || binary_is_same(candidate->binary, requester->binary)
        || !architecture_compatible(&facts->architecture, &requester->binary->facts.architecture)
        || !packages_can_meet(ours, theirs) || text_ends(candidate->folder, "/stubs")
        || text_starts(path_name(candidate->folder), ALIAS_FOLDER)
        || (facts->soname && catalog_roles(loader->catalog, facts->soname) & ROLE_DRIVER)
        || cuda_majors_clash(loader, requester, candidate))
        return STANDING_NONE;
    if (theirs == ours)
        return text_equal(candidate->folder, requester->folder) ? STANDING_BESIDE : STANDING_OWN;
    bool in_catalog = catalog_find_distribution(loader->catalog, theirs->name);
    if (scene_relates(loader->scene, ours, theirs))
        return in_catalog ? STANDING_REQUIRED_AND_IN_CATALOG : STANDING_REQUIRED;
    if (in_catalog)
        return STANDING_IN_CATALOG;
    return text_equal(ours->distribution->target->environment,
                      theirs->distribution->target->environment)
             ? STANDING_NONE
             : STANDING_OTHER_TARGET;
}

/* Links to one file, and the copies that a wheel holds in place of links, are one library. */
static bool is_one_library(const struct object *a, const struct object *b)
{
    const char *soname = a->binary->facts.soname;
    return binary_is_same(a->binary, b->binary)
        || (soname && text_equal(soname, b->binary->facts.soname)
            && text_equal(a->folder, b->folder) && a->package == b->package);
}

static void enter(struct contest *contest, struct object *candidate)
{
    enum standing standing = standing_of(contest->loader, contest->requester, candidate);
    if (standing == STANDING_NONE || standing < contest->standing)
        return;
    if (standing > contest->standing)
        contest->leaders.count = 0;
    contest->standing = standing;
    LIST_EACH (leader, &contest->leaders) {
        if (is_one_library(*leader, candidate)) {
            if (text_equal(candidate->name, candidate->binary->facts.soname)
                && !text_equal(candidate->name, (*leader)->name))
                *leader = candidate;
            return;
        }
    }
    LIST_PUSH(contest->loader->scene->arena, &contest->leaders, candidate);
}

static struct supply outcome(const struct contest *contest, enum supply_kind kind)
{
    if (contest->leaders.count == 0)
        return (struct supply){0};
    return (struct supply){.kind = contest->leaders.count > 1 ? SUPPLY_AMBIGUOUS : kind,
                           .providers = contest->leaders};
}

static struct supply from_files(struct loader *loader, struct object *requester, const char *name)
{
    struct contest contest = {.loader = loader, .requester = requester};
    struct objects namesakes = scene_named(loader->scene, name);
    LIST_EACH (candidate, &namesakes)
        enter(&contest, *candidate);
    return outcome(&contest, SUPPLY_FILE);
}

typedef bool alias_test(const struct object *candidate, const char *plain_name, const char *wanted);

static bool has_soname(const struct object *candidate, const char *plain_name, const char *wanted)
{
    (void)plain_name;
    return text_equal(candidate->binary->facts.soname, wanted);
}

static bool is_hashed_form(const struct object *candidate, const char *plain_name,
                           const char *wanted)
{
    return plain_name != candidate->name
        && (text_equal(plain_name, wanted)
            || (library_name_version(wanted) && library_name_extends(plain_name, wanted)));
}

static bool is_versioned_form(const struct object *candidate, const char *plain_name,
                              const char *wanted)
{
    (void)candidate;
    return text_ends(wanted, ".so") && library_name_extends(plain_name, wanted);
}

static struct supply from_other_names(struct loader *loader, struct object *requester,
                                      const char *name)
{
    static alias_test *const tests[] = {has_soname, is_hashed_form, is_versioned_form};
    struct scene *scene = loader->scene;
    for (size_t i = 0; i < ARRAY_COUNT(tests); i++) {
        struct contest contest = {.loader = loader, .requester = requester};
        LIST_EACH (item, &scene->objects) {
            struct object *candidate = *item;
            bool is_own = candidate->package == requester->package;
            /* Another distribution's hash changes with its next release. */
            if (text_equal(candidate->name, name)
                || (!is_own && library_name_is_hashed(candidate->name)))
                continue;
            if (tests[i](candidate, library_name_unhashed(scene->arena, candidate->name), name))
                enter(&contest, candidate);
        }
        if (contest.leaders.count)
            return outcome(&contest, SUPPLY_ALIAS);
    }
    return (struct supply){0};
}

static struct supply from_promises(struct objects promised, enum supply_kind kind)
{
    struct supply supply = {.kind = promised.count ? kind : SUPPLY_NONE, .providers = promised};
    LIST_EACH (object, &promised)
        if ((*object)->promise->cuda_major != promised.items[0]->promise->cuda_major
            || !text_equal((*object)->name, promised.items[0]->name))
            supply.kind = SUPPLY_AMBIGUOUS;
    return supply;
}

static struct supply from_versioned_promises(struct loader *loader, struct object *requester,
                                             const char *name)
{
    struct arena *arena = loader->scene->arena;
    struct objects all = {0};
    if (!loader->scene->wheel || !text_ends(name, ".so"))
        return (struct supply){0};
    struct strings names = catalog_names(loader->catalog, arena_printf(arena, "%s.[0-9]*", name),
                                         cuda_major_of(loader, requester), arena);
    LIST_EACH (versioned, &names) {
        struct objects promised = promises_of(loader, requester, *versioned);
        LIST_EACH (object, &promised)
            LIST_PUSH(arena, &all, *object);
    }
    return from_promises(all, SUPPLY_ALIAS);
}

struct supply supply_find_file(struct loader *loader, struct object *requester, const char *name)
{
    struct supply supply = {0};
    if (requester->package)
        supply = from_files(loader, requester, name);
    return supply.kind ? supply : from_promises(promises_of(loader, requester, name), SUPPLY_FILE);
}

static bool could_name_a_file(const char *name)
{
    return name[strspn(name, ".")] && !strchr(name, '/') && strlen(name) <= NAME_MAX;
}

struct supply supply_find(struct loader *loader, struct object *requester, const char *name)
{
    if (!requester->package || !could_name_a_file(name)
        || catalog_roles(loader->catalog, name) & ROLE_DRIVER)
        return (struct supply){0};
    const char *driver = catalog_driver_meant_by(loader->catalog, name);
    if (driver)
        return (struct supply){.kind = SUPPLY_ALIAS, .host_name = driver};

    struct supply supply = from_files(loader, requester, name);
    if (!supply.kind)
        supply = from_other_names(loader, requester, name);
    if (!supply.kind)
        supply = from_promises(promises_of(loader, requester, name), SUPPLY_FILE);
    return supply.kind ? supply : from_versioned_promises(loader, requester, name);
}
