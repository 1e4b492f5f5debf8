#include "patcher/advice/installs.h"

#include "patcher/advice/cache.h"
#include "patcher/advice/conflicts.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/resolve/declared.h"
#include "patcher/resolve/stack_major.h"
#include "wheel/metadata/specifier.h"
#include "wheel/metadata/version.h"

/* `fix` with the versions that every requirement allows, or else the conflict. */
static struct fix after_vetting(struct model *model, const struct file *file, struct fix fix,
                                const char *library)
{
    struct vetting vetting =
        proposal_vet(model, &(struct proposal){file->owner, fix.name, fix.versions, library});
    fix.own_versions = fix.versions;
    fix.versions = vetting.versions;
    fix.conflict = vetting.conflict;
    if (fix.conflict.by) {
        fix.kind = FIX_MATCH_RELEASE;
        fix.file = file;
        if (fix.conflict.library)
            fix.distribution = fix.conflict.library->owner;
    }
    return fix;
}

static const struct catalog_library *row_for(const struct need *need)
{
    struct model *model = need->model;
    const char *name = need->dependency->name;
    unsigned major = stack_major_for(model, need->file, name);
    struct catalog_rows rows = catalog_find(model->catalog, name, major, model->arena);
    struct strings meant = catalog_versioned_names(model->catalog, name, major, model->arena);
    if (rows.count == 0 && meant.count == 1)
        rows = catalog_find(model->catalog, meant.items[0], major, model->arena);
    LIST_EACH (other, &rows)
        if (!text_equal((*other)->distribution, rows.items[0]->distribution))
            return NULL;
    return rows.count ? rows.items[0] : NULL;
}

struct fix install_fix(const struct need *need)
{
    struct model *model = need->model;
    const struct distribution *owner = need->file->owner;
    const struct catalog_library *row = owner ? row_for(need) : NULL;
    /* For a library that systems have too, a wheel is the answer only if it is asked for. */
    if (!row
        || (!row->stack && !is_declared(model, owner, row->distribution)
            && install_system_package(need).kind))
        return (struct fix){0};
    const struct requirement *declared =
        requirements_declaration(&model->requirements, owner, row->distribution);
    struct fix fix = {.kind = FIX_INSTALL,
                      .file = need->load->root->file,
                      .name = row->distribution,
                      .versions = row->versions,
                      .distribution =
                          world_find_distribution(model->world, owner, row->distribution),
                      .is_unconfirmed = !row->is_confirmed};
    if (declared && specifiers_overlap(declared->specifier, row->versions))
        fix.versions = specifiers_join(model->arena, declared->specifier, row->versions);
    return after_vetting(model, need->file, fix, need->dependency->name);
}

static struct fix release_for(struct model *model, const struct file *file,
                              const struct distribution *provider, const char *library)
{
    const struct distribution *owner = file->owner;
    if (!owner || !provider || owner == provider || owner->improvised || provider->improvised)
        return (struct fix){0};
    const char *name = provider->metadata.name;
    const char *version = provider->metadata.version;
    struct fix fix = {.kind = FIX_MATCH_RELEASE, .file = file, .distribution = provider};
    const struct requirement *declared =
        requirements_declaration(&model->requirements, owner, name);
    if (!declared || !version || specifiers_allow(declared->specifier, version))
        return fix;

    fix.kind = FIX_CHANGE_RELEASE;
    fix.name = name;
    fix.versions = declared->specifier;
    const struct requirement *lines = owner->metadata.requirements.items;
    bool is_own_line =
        (uintptr_t)declared - (uintptr_t)lines < owner->metadata.requirements.count * sizeof *lines;
    const char *older = arena_printf(model->arena, "<%.*s", (int)strcspn(version, "+"), version);
    fix.wants_older = is_own_line && owner->metadata.version
                   && version_is_valid(owner->metadata.version)
                   && !specifiers_overlap(declared->specifier, older);
    return after_vetting(model, file, fix, library);
}

struct fix install_required_release(struct model *model, const struct file *file,
                                    const struct distribution *provider)
{
    return release_for(model, file, provider, NULL);
}

struct fix install_release_with_library(const struct need *need,
                                        const struct distribution *provider)
{
    return release_for(need->model, need->file, provider, need->dependency->name);
}

static const struct system_packages *system_packages_of(struct model *model)
{
    struct system_packages *packages = &advice_cache(model)->system_packages;
    if (!packages->count)
        *packages = system_packages_load(model->arena);
    return packages;
}

const char *install_system_name_of(struct model *model, const char *stem)
{
    const struct system_packages *packages = system_packages_of(model);
    const char *name = stem;
    LIST_EACH (row, packages)
        if (text_starts(row->library, stem) && !strpbrk(row->library, "*?[")
            && (name == stem
                || system_packages_choose(packages, row,
                                          package_manager_of(model->world->host->os_release),
                                          model->world->host->os_release)
                           .availability
                       == AVAILABILITY_PRESENT))
            name = row->library;
    return name;
}

struct fix install_system_package(const struct need *need)
{
    return install_system_package_for(need->model, need->load->root->file, need->dependency->name);
}

struct fix install_system_package_for(struct model *model, const struct file *root,
                                      const char *name)
{
    const struct system_packages *packages = system_packages_of(model);
    const struct system_package *row = system_packages_find(packages, name);
    if (!row || !model->world->host)
        return (struct fix){0};
    const char *release = model->world->host->os_release;
    bool by_conda = row->names[MANAGER_CONDA] && target_is_in_conda(root->target, model->arena);
    enum package_manager manager = by_conda ? MANAGER_CONDA : package_manager_of(release);
    if (file_is_built_for_musl(root) && manager != MANAGER_APK && manager != MANAGER_UNKNOWN)
        return (struct fix){0}; /* its packages are built for glibc */
    struct package_choice choice = system_packages_choose(packages, row, manager, release);
    return (struct fix){.kind = FIX_SYSTEM_PACKAGE,
                        .file = root,
                        .package = {manager, choice.availability, choice.name, row->family}};
}

static struct strings unmet_lines(struct model *model, const struct distribution *owner)
{
    struct strings lines = {0};
    const struct strings *names = requirements_unmet(&model->requirements, owner);
    LIST_EACH (name, names) {
        const char *declared =
            requirements_declaration(&model->requirements, owner, *name)->specifier;
        struct vetting vetting =
            proposal_vet(model, &(struct proposal){owner, *name, declared, NULL});
        if (!vetting.conflict.by)
            LIST_PUSH(model->arena, &lines,
                      arena_printf(model->arena, "%s%s", *name, vetting.versions));
    }
    return lines;
}

struct fix install_unmet_of(struct model *model, const struct file *file)
{
    const struct distribution *owner = file->owner;
    struct strings *lines = id_map_get(&advice_cache(model)->unmet_lines, ID(owner));
    if (!lines) {
        lines = id_map_ensure(model->arena, &advice_cache(model)->unmet_lines, ID(owner),
                              sizeof *lines);
        if (owner)
            *lines = unmet_lines(model, owner);
    }
    return (struct fix){.kind = FIX_INSTALL_UNMET, .file = file, .names = *lines};
}

const struct file *install_other_major(const struct need *need)
{
    struct model *model = need->model;
    const char *stem = library_name_unversioned(model->arena, need->dependency->name);
    struct strings names = catalog_versioned_names(model->catalog, stem, 0, model->arena);
    for (struct file_cursor it = view_files(&model->view, BY_STEM, stem);
         names.count && file_cursor_next(&it);)
        if (library_name_extends(it.file->name, stem)
            && stack_majors_clash(model, need->file, it.file))
            return it.file;
    if (!model->world->host)
        return NULL;

    /* What the user has put on LD_LIBRARY_PATH says more than what the system happens to have. */
    struct answer best = {0};
    LIST_EACH (name, &names) {
        struct answer answer = need_search(need, *name, NULL);
        if (answer.found && (!best.found || answer.via < best.via)
            && stack_majors_clash(model, need->file, answer.found))
            best = answer;
    }
    return best.found;
}

struct finding install_major_finding(const struct need *need, enum finding_kind kind,
                                     const struct file *other)
{
    const struct stack *stack = stack_majors_clash(need->model, need->file, other);
    return (struct finding){.kind = kind,
                            .found = other,
                            .stack = stack,
                            .major_wanted = stack_major_of(need->model, need->file, stack),
                            .major_offered = stack_major_of(need->model, other, stack),
                            .fix = install_fix(need)};
}

struct answer need_search(const struct need *need, const char *name, const struct file *besides)
{
    struct query query = dependency_query(need->load, need->dependency);
    query.name = name;
    query.besides = besides;
    return search_run(&need->model->ldso, &query);
}

struct fix install_release_within(struct model *model, const struct file *file,
                                  const struct distribution *provider, const char *versions)
{
    struct fix fix = release_for(model, file, provider, NULL);
    if (fix.kind != FIX_MATCH_RELEASE || fix.versions)
        return fix;
    fix.kind = FIX_CHANGE_RELEASE;
    fix.name = provider->metadata.name;
    fix.versions = versions;
    fix.wants_newer =
        file->owner->metadata.version && version_is_valid(file->owner->metadata.version);
    return after_vetting(model, file, fix, NULL);
}

const struct conda_records *install_conda_records(struct model *model, const struct target *target)
{
    static const struct conda_records none;
    struct map *known = &advice_cache(model)->conda_records;
    if (!model->world->host || !target->prefix)
        return &none;
    struct conda_records *records = map_get(known, target->prefix);
    if (!records) {
        records = map_ensure(model->arena, known, target->prefix, sizeof *records);
        *records = conda_records_read(target->prefix, model->arena);
    }
    return records;
}
