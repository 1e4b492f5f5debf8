#include "patcher/check/rules/missing_library.h"

#include "patcher/advice/installs.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/check/repairable.h"
#include "patcher/check/rules/conda_package.h"
#include "patcher/check/rules/other_framework.h"
#include "patcher/check/rules/stale_alias.h"
#include "patcher/resolve/declared.h"
#include "patcher/resolve/entries.h"
#include "patcher/resolve/stack_major.h"
#include "patcher/resolve/traced.h"

static enum finding_kind why_unloadable(const struct file *file, const struct file *requester)
{
    if (file->kind == FILE_OBSTACLE || file->kind == FILE_LOOP)
        return FINDING_FOUND_NOT_ELF;
    if (file->damage)
        return FINDING_FOUND_DAMAGED;
    if (file->facts.kind != OBJECT_LIBRARY)
        return FINDING_FOUND_NO_LIBRARY;
    return architecture_compatible(&file->facts.architecture, &requester->facts.architecture)
             ? FINDING_FOUND_OTHER_SYSTEM
             : FINDING_FOUND_OTHER_MACHINE;
}

static struct fix reinstall(const struct rule_context *at, const struct distribution *distribution)
{
    return (struct fix){.kind = FIX_REINSTALL, .file = at->file, .distribution = distribution};
}

static bool explain_wrong_file(const struct rule_context *at, const struct file *file)
{
    if (!file)
        return false;
    struct arena *arena = at->model->arena;
    struct finding finding = {.kind = why_unloadable(file, at->file),
                              .cause = file->kind == FILE_HOST ? CAUSE_ABSENT : CAUSE_BROKEN,
                              .found = file,
                              .reason = file->damage};
    if (file->damage && file->owner && file->disk_path && at->file->owner && at->model->world->host)
        finding.fix = reinstall(at, file->owner);
    if (finding.kind == FINDING_FOUND_OTHER_MACHINE) {
        finding.built_for = architecture_name(&file->facts.architecture, arena);
        finding.needed_for = architecture_name(&at->file->facts.architecture, arena);
    }
    rule_report(at, finding);
    return true;
}

static bool explain_expected(const struct rule_context *at)
{
    const struct catalog *catalog = at->model->catalog;
    const char *name = at->dependency->name;
    if (catalog_roles(catalog, name) & ROLE_DRIVER)
        rule_report(at, (struct finding){.kind = at->model->world->host ? FINDING_NO_DRIVER
                                                                        : FINDING_DRIVER_OF_HOST,
                                         .stack = catalog_stack_of(catalog, name)});
    else
        return false;
    return true;
}

static enum finding_kind why_out_of_reach(const struct rule_context *at,
                                          const struct provider *provider)
{
    if (provider->kind == PROVIDER_ALIAS)
        return provider->host_name ? FINDING_OTHER_NAME_OF_DRIVER : FINDING_OTHER_NAME;
    const struct file *file = provider->files.items[0];
    if (file->disk_path)
        return FINDING_OFF_PATH_INSTALLED;
    return file->owner == at->file->owner ? FINDING_OFF_PATH_IN_WHEEL
                                          : FINDING_OFF_PATH_IN_OTHER_WHEEL;
}

static bool would_serve(const struct rule_context *at, const struct file *library)
{
    const struct object_facts *facts = &library->facts;
    const char *name = at->dependency->name;
    return file_is_real(library) && facts->kind == OBJECT_LIBRARY && text_equal(library->name, name)
        && architecture_compatible(&facts->architecture, &at->file->facts.architecture)
        && !text_ends(library->folder, "/stubs") && !version_missing(at->file, name, library)
        && !stack_majors_clash(at->model, at->file, library);
}

/* A repair that wheelfix does not make unasked: it leads to the first of these that would serve. */
static struct fix offer_path(const struct rule_context *at, const struct files *libraries)
{
    bool may_lead = model_may_change(at->model, at->file)
                 && !(at->dependency->call && at->root->load.process->musl);
    LIST_EACH (library, libraries)
        if (may_lead && would_serve(at, *library)
            && entry_between(at->model->world, at->file->folder, (*library)->folder))
            return (struct fix){.kind = FIX_ADD_PATH, .file = at->file, .library = *library};
    return (struct fix){0};
}

static bool explain_provided(const struct rule_context *at)
{
    struct model *model = at->model;
    const struct dependency *dependency = at->dependency;
    struct provider provider = provider_find(model, at->file, dependency->name);
    const struct catalog_library *row =
        provider.files.count ? provider.files.items[0]->assumed : NULL;
    bool is_optional = dependency->requester->optional || dependency_is_optional(dependency);
    if (!provider.kind
        || (row && is_optional && !is_declared(model, at->file->owner, row->distribution)))
        return false;

    if (provider.kind == PROVIDER_AMBIGUOUS)
        rule_report(at, (struct finding){.kind = FINDING_AMBIGUOUS_PROVIDER,
                                         .others = provider.files,
                                         .fix = offer_path(at, &provider.files)});
    else
        rule_report_curable(at,
                            (struct finding){.kind = why_out_of_reach(at, &provider),
                                             .others = provider.files,
                                             .stands_for = provider.host_name},
                            (struct repair){.provider = provider});
    return true;
}

static bool explain_alternative(const struct rule_context *at)
{
    struct dependency other = *at->dependency;
    struct rule_context about_other = *at;
    about_other.dependency = &other;
    for (size_t i = 1; other.call && i < other.call->names.count; i++) {
        other.name = other.call->names.items[i];
        if (explain_provided(&about_other))
            return true;
    }
    return false;
}

static const struct distribution *distribution_that_lost_it(const struct rule_context *at)
{
    const struct distributions *related =
        requirements_closure(&at->model->requirements, at->file->owner);
    LIST_EACH (distribution, related)
        LIST_EACH (gone, &(*distribution)->gone)
            if (text_equal(path_name(*gone), at->dependency->name))
                return *distribution;
    return NULL;
}

static bool explain_deleted(const struct rule_context *at)
{
    if (!at->file->owner)
        return false;
    const struct distribution *loser = distribution_that_lost_it(at);
    if (!loser && !library_name_is_hashed(at->dependency->name))
        return false;
    rule_report(
        at, (struct finding){.kind = loser ? FINDING_GONE_FROM_RECORD : FINDING_GONE_BUNDLED,
                             /* A wheel that names a private copy should hold it. */
                             .cause = !loser && at->model->world->wheel ? CAUSE_BROKEN : CAUSE_NONE,
                             .package = loser ? loser->metadata.name : NULL,
                             .fix = reinstall(at, loser ? loser : at->file->owner)});
    return true;
}

static bool is_unmet(const struct rule_context *at, const char *distribution)
{
    return distribution && at->file->owner
        && strings_contain(requirements_unmet(&at->model->requirements, at->file->owner),
                           distribution);
}

static const struct file *find_in_prefix(const struct rule_context *at)
{
    static const char *const halves[] = {"lib", "lib64"};
    struct model *model = at->model;
    const char *prefix = model->world->host && at->file->owner ? at->file->target->prefix : NULL;
    for (size_t i = 0; prefix && i < ARRAY_COUNT(halves); i++) {
        const char *folder =
            view_resolve_folder(&model->view, path_join(model->arena, prefix, halves[i]));
        const struct file *file =
            folder ? view_find(&model->view, folder, at->dependency->name) : NULL;
        if (file && would_serve(at, file))
            return file;
    }
    return NULL;
}

/* Nothing says that the prefix's copy is the one meant, so a working environment is left alone. */
static bool explain_in_prefix(const struct rule_context *at)
{
    const struct file *library = find_in_prefix(at);
    if (!library || is_unmet(at, install_fix(NEED(at)).name))
        return false;
    struct finding finding = {.kind = FINDING_OFF_PATH_IN_PREFIX};
    LIST_PUSH(at->model->arena, &finding.others, library);
    struct route route = route_to(&at->check->roots, at->root);
    if ((route.reach == REACH_REQUIRED && !route.is_last_resort && !at->preload
         && !dependency_is_deferred(at->dependency))
        || traced_failure_is_fatal(at->model,
                                   traced_failure(at->model, at->file, at->dependency->name))) {
        rule_report_curable(
            at, finding,
            (struct repair){.provider = {.kind = PROVIDER_FILE, .files = finding.others}});
    } else {
        finding.fix = offer_path(at, &finding.others);
        rule_report(at, finding);
    }
    return true;
}

/* Such as libarrow.so.1801 for libarrow.so.1700, in a distribution that the file's own requires. */
static bool explain_other_release(const struct rule_context *at)
{
    struct model *model = at->model;
    const char *name = at->dependency->name;
    const struct distribution *owner = at->file->owner;
    if (!owner || !library_name_version(name))
        return false;
    for (struct file_cursor it =
             view_files(&model->view, BY_STEM, library_name_stem(model->arena, name));
         file_cursor_next(&it);) {
        const struct file *other = it.file;
        if (other->owner == owner || !library_name_version(other->name)
            || library_name_is_hashed(other->name) || text_equal(other->name, name)
            || !requirements_reach(&model->requirements, owner, other->owner))
            continue;
        struct fix fix = install_release_with_library(NEED(at), other->owner);
        /* With no requirement broken, it may be a private copy of a library of the system's. */
        if (!fix.versions && install_system_package(NEED(at)).kind)
            return false;
        rule_report(at, (struct finding){.kind = FINDING_MISSING_FROM_RELEASE,
                                         .found = other,
                                         .package = other->owner->metadata.name,
                                         .fix = fix});
        return true;
    }
    return false;
}

static bool explain_by_catalog(const struct rule_context *at)
{
    struct finding finding = {.kind = FINDING_NOT_INSTALLED, .fix = install_fix(NEED(at))};
    bool is_required = is_unmet(at, finding.fix.name);
    const struct file *other = install_other_major(NEED(at));
    /* That the system has another release is beside the point when a requirement is missing. */
    if (other && (other->owner || !is_required))
        finding = install_major_finding(NEED(at), FINDING_ONLY_OTHER_MAJOR, other);
    else if (!finding.fix.kind)
        return false;

    rule_report(at, finding);
    return true;
}

static void report_unexplained(const struct rule_context *at)
{
    struct model *model = at->model;
    struct finding finding = {.kind = model->world->host ? FINDING_MISSING_ON_HOST
                                                         : FINDING_MISSING_FROM_WHEEL,
                              .fix = install_system_package(NEED(at))};
    /* Another package's private copy is a poor stand-in for the system's. */
    for (struct file_cursor it = view_files(&model->view, BY_NAME, at->dependency->name);
         !finding.fix.package.name && file_cursor_next(&it);)
        LIST_PUSH(model->arena, &finding.others, it.file);
    if (finding.others.count) {
        finding.kind = FINDING_MISSING_BUT_UNRELATED;
        finding.fix = offer_path(at, &finding.others);
    } else if (model->world->host && !finding.fix.kind) {
        finding.fix = install_unmet_of(model, at->file);
    }
    rule_report(at, finding);
}

void inspect_missing(const struct rule_context *at)
{
    const struct dependency *dependency = at->dependency;
    if (explain_wrong_file(at, dependency->answer.found) || explain_expected(at))
        return;
    /* A filter works without its auxiliary library, and leading it there changes what it runs. */
    if (dependency->kind != DEPENDENCY_AUXILIARY
        && (inspect_dead_alias(at) || explain_provided(at) || explain_alternative(at)))
        return;
    if (dependency_is_optional(dependency))
        rule_report(at, (struct finding){.kind = FINDING_OPTIONAL_LIBRARY});
    else if (!explain_deleted(at) && !explain_wrong_file(at, dependency->answer.foreign)
             && !inspect_framework(at) && !explain_in_prefix(at) && !inspect_conda_release(at)
             && !explain_by_catalog(at) && !explain_other_release(at))
        report_unexplained(at);
}
