#include "patcher/check/installs.h"

#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/check/declared.h"
#include "patcher/check/objections.h"
#include "patcher/check/stack_major.h"
#include "patcher/world/conda.h"
#include "wheel/metadata/specifier.h"
#include "wheel/metadata/version.h"

/* `cure` with the versions that every requirement allows, or else the conflict. */
static struct cure after_hearing(struct model *model, const struct file *file, struct cure cure,
                                 const char *library)
{
    struct hearing hearing =
        proposal_hear(model, &(struct proposal){file->owner, cure.name, cure.versions, library});
    cure.versions = hearing.versions;
    cure.objection = hearing.objection;
    if (cure.objection.by) {
        cure.kind = CURE_MATCH_RELEASE;
        cure.file = file;
        if (cure.objection.library)
            cure.distribution = cure.objection.library->owner;
    }
    return cure;
}

static const struct catalog_library *row_for(const struct inspection *at)
{
    struct model *model = at->model;
    const char *name = at->dependency->name;
    unsigned major = stack_major_for(model, at->file, name);
    struct catalog_rows rows = catalog_find(model->catalog, name, major, model->arena);
    struct strings meant = catalog_versioned_names(model->catalog, name, major, model->arena);
    if (rows.count == 0 && meant.count == 1)
        rows = catalog_find(model->catalog, meant.items[0], major, model->arena);
    LIST_EACH (other, &rows)
        if (!text_equal((*other)->distribution, rows.items[0]->distribution))
            return NULL;
    return rows.count ? rows.items[0] : NULL;
}

struct cure install_cure(const struct inspection *at)
{
    struct model *model = at->model;
    const struct distribution *owner = at->file->owner;
    const struct catalog_library *row = owner ? row_for(at) : NULL;
    /* For a library that systems have too, a wheel is the answer only if it is asked for. */
    if (!row
        || (!row->stack && !is_declared(model, owner, row->distribution)
            && install_system_package(at).kind))
        return (struct cure){0};
    const struct requirement *declared =
        requirements_declaration(&model->requirements, owner, row->distribution);
    struct cure cure = {.kind = CURE_INSTALL,
                        .file = at->trial->root,
                        .name = row->distribution,
                        .versions = row->versions,
                        .distribution =
                            world_find_distribution(model->world, owner, row->distribution),
                        .is_unconfirmed = !row->is_confirmed};
    if (declared && specifiers_overlap(declared->specifier, row->versions))
        cure.versions = specifiers_join(model->arena, declared->specifier, row->versions);
    return after_hearing(model, at->file, cure, at->dependency->name);
}

static struct cure release_for(struct model *model, const struct file *file,
                               const struct distribution *provider, const char *library)
{
    const struct distribution *owner = file->owner;
    if (!owner || !provider || owner == provider || owner->improvised || provider->improvised)
        return (struct cure){0};
    const char *name = provider->metadata.name;
    const char *version = provider->metadata.version;
    struct cure cure = {.kind = CURE_MATCH_RELEASE, .file = file, .distribution = provider};
    const struct requirement *declared =
        requirements_declaration(&model->requirements, owner, name);
    if (!declared || !version || specifiers_allow(declared->specifier, version))
        return cure;

    cure.kind = CURE_CHANGE_RELEASE;
    cure.name = name;
    cure.versions = declared->specifier;
    const struct requirement *lines = owner->metadata.requirements.items;
    bool is_own_line =
        (uintptr_t)declared - (uintptr_t)lines < owner->metadata.requirements.count * sizeof *lines;
    const char *older = arena_printf(model->arena, "<%.*s", (int)strcspn(version, "+"), version);
    cure.wants_older = is_own_line && owner->metadata.version
                    && version_is_valid(owner->metadata.version)
                    && !specifiers_overlap(declared->specifier, older);
    return after_hearing(model, file, cure, library);
}

struct cure install_required_release(struct model *model, const struct file *file,
                                     const struct distribution *provider)
{
    return release_for(model, file, provider, NULL);
}

struct cure install_release_with_library(const struct inspection *at,
                                         const struct distribution *provider)
{
    return release_for(at->model, at->file, provider, at->dependency->name);
}

struct cure install_system_package(const struct inspection *at)
{
    struct model *model = at->model;
    struct system_packages *packages = &model->system_packages;
    if (!packages->count)
        *packages = system_packages_load(model->arena);
    const struct system_package *row = system_packages_find(packages, at->dependency->name);
    if (!row || !model->world->host)
        return (struct cure){0};
    const char *release = model->world->host->os_release;
    bool by_conda =
        row->names[MANAGER_CONDA] && target_is_in_conda(at->trial->root->target, model->arena);
    enum package_manager manager = by_conda ? MANAGER_CONDA : package_manager_of(release);
    struct package_choice choice = system_packages_choose(packages, row, manager, release);
    return (struct cure){.kind = CURE_SYSTEM_PACKAGE,
                         .file = at->trial->root,
                         .package = {manager, choice.availability, choice.name, row->family}};
}

static struct strings unmet_lines(struct model *model, const struct distribution *owner)
{
    struct strings lines = {0};
    const struct strings *names = requirements_unmet(&model->requirements, owner);
    LIST_EACH (name, names) {
        const char *declared =
            requirements_declaration(&model->requirements, owner, *name)->specifier;
        struct hearing hearing =
            proposal_hear(model, &(struct proposal){owner, *name, declared, NULL});
        if (!hearing.objection.by)
            LIST_PUSH(model->arena, &lines,
                      arena_printf(model->arena, "%s%s", *name, hearing.versions));
    }
    return lines;
}

struct cure install_unmet(const struct inspection *at)
{
    struct model *model = at->model;
    const struct distribution *owner = at->file->owner;
    struct strings *lines = id_map_get(&model->unmet_lines, ID(owner));
    if (!lines) {
        lines = id_map_ensure(model->arena, &model->unmet_lines, ID(owner), sizeof *lines);
        if (owner)
            *lines = unmet_lines(model, owner);
    }
    return (struct cure){.kind = CURE_INSTALL_UNMET, .file = at->file, .names = *lines};
}

const struct file *install_other_major(const struct inspection *at)
{
    struct model *model = at->model;
    const char *stem = library_name_unversioned(model->arena, at->dependency->name);
    struct strings names = catalog_versioned_names(model->catalog, stem, 0, model->arena);
    for (struct file_cursor it = view_files(&model->view, BY_STEM, stem);
         names.count && file_cursor_next(&it);)
        if (library_name_extends(it.file->name, stem)
            && stack_majors_clash(model, at->file, it.file))
            return it.file;
    if (!model->world->host)
        return NULL;

    /* What the user has put on LD_LIBRARY_PATH says more than what the system happens to have. */
    struct answer best = {0};
    LIST_EACH (name, &names) {
        struct answer answer = inspection_search(at, *name, NULL);
        if (answer.found && (!best.found || answer.via < best.via)
            && stack_majors_clash(model, at->file, answer.found))
            best = answer;
    }
    return best.found;
}

struct finding install_major_finding(const struct inspection *at, enum finding_kind kind,
                                     const struct file *other)
{
    const struct stack *stack = stack_majors_clash(at->model, at->file, other);
    return (struct finding){.kind = kind,
                            .found = other,
                            .stack = stack,
                            .wanted = stack_major_of(at->model, at->file, stack),
                            .offered = stack_major_of(at->model, other, stack),
                            .cure = install_cure(at)};
}
