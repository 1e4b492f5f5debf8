#include "patcher/check/rules/wrong_copy.h"

#include "patcher/advice/installs.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/check/repairable.h"
#include "patcher/check/rules/other_supplier.h"
#include "patcher/check/rules/stale_alias.h"
#include "patcher/resolve/declared.h"
#include "patcher/resolve/entries.h"
#include "patcher/resolve/stack_major.h"
#include "patcher/resolve/symbol_gap.h"

static const struct file *winner_of(const struct rule_context *at)
{
    return at->dependency->loaded->file;
}

static bool is_from_environment(const struct rule_context *at)
{
    return at->dependency->loaded->via == VIA_ENVIRONMENT;
}

static struct finding about_winner(const struct rule_context *at, enum finding_kind kind)
{
    return (struct finding){
        .kind = kind, .found = winner_of(at), .found_in_environment = is_from_environment(at)};
}

/* The version or symbol that the winner lacks and `other` has, or NULL. */
static const char *find_lack(const struct rule_context *at, const struct file *other)
{
    const struct dependency *dependency = at->dependency;
    /* --bundle has held the file to its tag, whose libraries cannot be read. */
    bool is_tags = at->model->settings->bundling.is_on && !file_is_real(winner_of(at));
    if (other->assumed || is_tags || files_are_known_equal(other, winner_of(at)))
        return NULL;
    if (dependency->missing_version)
        return version_missing(at->file, dependency->name, other) ? NULL
                                                                  : dependency->missing_version;
    return symbol_gap_find(at->model, &at->root->load, at->file, winner_of(at), other);
}

/* Whether an entry, with DT_RPATH if need be, would be tried before the way that won. */
static bool entry_would_win(const struct rule_context *at)
{
    enum via via = at->dependency->loaded->via;
    return is_from_environment(at) ? !at->root->load.process->musl
                                   : via == VIA_CACHE || via == VIA_DEFAULT;
}

static bool report_if_shadowed(const struct rule_context *at, const struct file *other,
                               const struct provider *provider)
{
    const struct loaded *loaded = at->dependency->loaded;
    struct finding finding = about_winner(
        at, at->dependency->missing_version ? FINDING_SHADOWED_VERSION : FINDING_SHADOWED_SYMBOL);
    const char *lack = find_lack(at, other);
    if (!lack)
        return false;
    *(at->dependency->missing_version ? &finding.version : &finding.symbol) = lack;
    LIST_PUSH(at->model->arena, &finding.others, other);
    finding.fix.kind = is_from_environment(at) ? FIX_LEAVE_LIBRARY_PATH : FIX_USUAL;
    if (!provider || !entry_would_win(at)) {
        rule_report(at, finding);
        return true;
    }

    struct repair repair = {
        .provider = *provider, .wrong_copy = loaded->file, .needs_rpath = is_from_environment(at)};
    /* Only the search of the first file to ask can keep a wrong copy out. */
    if (repair.needs_rpath && loaded->needed_by && loaded->needed_by->file->owner)
        repair.file = loaded->needed_by->file;
    rule_report_curable(at, finding, repair);
    return true;
}

static bool has_namesake(const struct rule_context *at)
{
    struct file_cursor it = view_files(&at->model->view, BY_NAME, at->dependency->name);
    return file_cursor_next(&it) && (!winner_of(at)->owner || file_cursor_next(&it));
}

static bool check_shadowing(const struct rule_context *at)
{
    const struct dependency *dependency = at->dependency;
    if (dependency->call)
        return false;
    if (has_namesake(at)) {
        struct provider provider = provider_find_file(at->model, at->file, dependency->name);
        LIST_EACH (file, &provider.files)
            if (report_if_shadowed(at, *file, provider.kind == PROVIDER_FILE ? &provider : NULL))
                return true;
    }
    if (!dependency->missing_version && !is_from_environment(at))
        return false;
    const struct file *next = need_search(NEED(at), dependency->name, winner_of(at)).found;
    return next && next->facts.kind == OBJECT_LIBRARY && report_if_shadowed(at, next, NULL);
}

static bool check_version(const struct rule_context *at)
{
    if (!at->dependency->missing_version)
        return false;
    unsigned roles = catalog_roles(at->model->catalog, at->dependency->name);
    struct finding finding = about_winner(at, FINDING_OLD_LIBRARY);
    if (roles & (ROLE_C_LIBRARY | ROLE_COMPILER_RUNTIME))
        finding.kind =
            roles & ROLE_C_LIBRARY ? FINDING_OLD_C_LIBRARY : FINDING_OLD_COMPILER_RUNTIME;
    const struct target *target = at->root->file->target;
    bool is_condas = at->model->world->host && install_conda_records(at->model, target)->count
                  && path_inside(target->prefix, finding.found->path);
    finding.cause = finding.found->owner || is_condas ? CAUSE_BROKEN : CAUSE_ABSENT;
    finding.version = at->dependency->missing_version;
    if (finding.found->owner)
        finding.fix = install_required_release(at->model, at->file, finding.found->owner);
    rule_report(at, finding);
    return true;
}

static bool check_major(const struct rule_context *at)
{
    const struct file *winner = winner_of(at);
    if (winner->owner == at->file->owner || !stack_majors_clash(at->model, at->file, winner))
        return false;
    if (winner->kind == FILE_HOST && provider_find(at->model, at->file, at->dependency->name).kind)
        return false; /* check_host_copy has the fix */
    if (!dependency_is_optional(at->dependency))
        rule_report(at, install_major_finding(NEED(at), FINDING_LOADS_OTHER_MAJOR, winner));
    return true;
}

static bool is_about_catalog(const struct model *model, const char *name)
{
    return catalog_knows_library(model->catalog, name)
        || catalog_driver_meant_by(model->catalog, name)
        || catalog_versioned_names(model->catalog, name, 0, model->arena).count;
}

static struct fix fix_for_host_copy(const struct rule_context *at)
{
    if (is_from_environment(at))
        return (struct fix){.kind = FIX_LEAVE_LIBRARY_PATH};
    /* A library that is loaded already was found by the first to ask for it. */
    const struct dependency *first = at->root->load.dependencies.items;
    while (first < at->dependency && first->loaded != at->dependency->loaded)
        first++;
    const struct file *owner = first->answer.path_owner;
    if (!owner || !owner->owner)
        return (struct fix){0};
    return (struct fix){.kind = FIX_DROP_ENTRY, .file = owner, .entry = first->answer.entry};
}

/* A copy that this machine happens to have must not hide that the one meant is out of reach. */
static bool check_host_copy(const struct rule_context *at)
{
    const struct dependency *dependency = at->dependency;
    const struct file *winner = winner_of(at);
    if ((winner->kind != FILE_HOST && !is_from_environment(at))
        || !is_about_catalog(at->model, dependency->name))
        return false;
    struct provider provider = provider_find(at->model, at->file, dependency->name);
    if (provider.kind != PROVIDER_FILE && provider.kind != PROVIDER_ALIAS)
        return false;

    bool is_provider = provider.files.count && files_are_one(provider.files.items[0], winner);
    const struct file *own = search_own_path(&at->model->ldso, at->file, dependency->name);
    bool has_way = own && own->owner;
    bool way_is_beaten =
        dependency->loaded->via == VIA_RPATH || dependency->loaded->via == VIA_RUNPATH;
    if (is_provider && (has_way || way_is_beaten))
        return false;

    struct finding finding =
        about_winner(at, is_provider ? FINDING_ONLY_THROUGH_ENVIRONMENT : FINDING_HOST_COPY_WINS);
    if (provider.kind == PROVIDER_ALIAS && !has_way)
        finding.kind = is_provider ? FINDING_OTHER_NAME_IN_ENVIRONMENT : FINDING_OTHER_NAME_ON_HOST;
    if (!is_provider)
        finding.others = provider.files;
    finding.fix = fix_for_host_copy(at);
    if (has_way || way_is_beaten)
        rule_report(at, finding);
    else
        rule_report_curable(at, finding,
                            (struct repair){.provider = provider, .wrong_copy = winner});
    return true;
}

/* A real driver needs the C library at least. A toolkit's stubs need nothing. */
static bool is_driver_stub(const struct catalog *catalog, const struct file *file)
{
    const struct object_facts *facts = &file->facts;
    return facts->soname && catalog_roles(catalog, facts->soname) & ROLE_DRIVER
        && (facts->needed.count == 0 || text_ends(file->folder, "/stubs"));
}

static void check_driver(const struct rule_context *at)
{
    struct model *model = at->model;
    const char *name = at->dependency->name;
    const struct file *driver = winner_of(at);
    if (is_driver_stub(model->catalog, driver)) {
        struct finding finding = about_winner(at, FINDING_DRIVER_STUB);
        finding.stack = catalog_stack_of(model->catalog, name);
        rule_report(at, finding);
        return;
    }
    const struct file *copy =
        view_find(&model->view, driver->folder, library_name_unversioned(model->arena, name));
    if (copy && !files_are_one(copy, driver) && text_equal(copy->facts.soname, name)
        && !is_driver_stub(model->catalog, copy))
        rule_report(at, (struct finding){.kind = FINDING_DRIVER_COPIES,
                                         .found = copy,
                                         .stands_for = copy->name});
}

static void check_declared(const struct rule_context *at)
{
    struct model *model = at->model;
    const struct file *winner = winner_of(at);
    const struct distribution *owner = at->file->owner;
    if (!owner || owner->improvised || at->dependency->answer.path_owner != at->file)
        return;
    if (model->world->wheel) {
        inspect_requirement(at);
        return;
    }
    const char *provider = winner->assumed ? winner->assumed->distribution : NULL;
    if (winner->owner && !winner->owner->improvised && !distribution_has_file(owner, winner)
        && !requirements_reach(&model->requirements, owner, winner->owner))
        provider = winner->owner->metadata.name;
    if (provider && !is_declared(model, owner, provider))
        rule_report(at, (struct finding){.kind = FINDING_UNDECLARED_INSTALLED,
                                         .is_expected = dependency_is_optional(at->dependency)
                                                     || at->file->is_alias,
                                         .found = winner});
}

static bool may_be_apart(unsigned file, unsigned library)
{
    if (!file || !library)
        return file != library;
    return !(file & library) || (file == IN_PLATLIB && library & IN_PURELIB);
}

static bool lacks_twins(const struct rule_context *at, const struct file *owner, const char *entry)
{
    struct strings twins = entry_twins(at->model, owner, entry, false);
    if (twins.count == 0)
        return false;
    struct arena scratch = {0};
    struct entry_set present = entry_set_of(at->model, owner, &scratch);
    bool lacks = false;
    LIST_EACH (twin, &twins)
        lacks |= entry_set_add(&present, *twin);
    arena_release(&scratch);
    return lacks;
}

static void check_split_layout(const struct rule_context *at)
{
    const struct view *view = &at->model->view;
    const struct answer *answer = &at->dependency->answer;
    const struct file *owner = answer->path_owner;
    if (!view->world->site || !owner || !model_may_change(at->model, owner))
        return;
    unsigned ours = view_schemes(view, owner);
    unsigned theirs = view_schemes(view, answer->found);
    if ((owner->owner != answer->found->owner || ours != theirs)
        && lacks_twins(at, owner, answer->entry))
        rule_report(at, (struct finding){.kind = may_be_apart(ours, theirs)
                                                   ? FINDING_SPLIT_LAYOUT
                                                   : FINDING_SPLIT_LAYOUT_UNLIKELY,
                                         .repairable = true,
                                         .found = answer->found,
                                         .fix = {.kind = FIX_REPAIR, .file = owner}});
}

void inspect_resolved(const struct rule_context *at)
{
    if (catalog_roles(at->model->catalog, at->dependency->name) & ROLE_DRIVER) {
        check_driver(at);
    } else if (!inspect_alias_versions(at) && !check_shadowing(at) && !check_version(at)
               && !check_major(at) && !check_host_copy(at)) {
        check_declared(at);
        check_split_layout(at);
    }
}
