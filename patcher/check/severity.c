/* How severe a finding is.
 *
 * An error means that something which a user would start, and which should work, does not. A
 * working environment is full of files that cannot load: plug-ins for absent systems, builds for
 * other machines, libraries that count on their loader's search path. So a failure is weighed by
 * where it is met, and by what says that it should not have happened.
 *
 * Each kind of finding names one rule in finding_kinds.h. Some limits then apply to all of them;
 * see severity_settle. docs/findings.md gives the same rules with examples. */
#include "patcher/check/severity.h"

#include "patcher/resolve/traced.h"

enum { FIRST_GLIBC_REFUSING_EXECUTABLE_STACKS = 41 };

static enum severity error_if(bool condition)
{
    return condition ? SEVERITY_ERROR : SEVERITY_WARNING;
}

static bool has_some_runtime(const struct rule_context *at, const struct stack *stack)
{
    struct model *model = at->model;
    LIST_EACH (item, &model->catalog->libraries) {
        const struct catalog_library *row = *item;
        if (row->stack != stack || !row->distribution
            || !(catalog_roles(model->catalog, row->name) & ROLE_RUNTIME))
            continue;
        if (view_first(&model->view, BY_NAME, row->name)
            || (model->world->host
                    ? need_search(NEED(at), row->name, NULL).found != NULL
                    : at->file->owner
                          && requirements_declaration(&model->requirements, at->file->owner,
                                                      row->distribution)))
            return true;
    }
    return false;
}

/* A name that is asked for after the import, or that its requester can do without. */
static enum severity weigh_late_failure(const struct rule_context *at, enum evidence evidence)
{
    const struct catalog *catalog = at->model->catalog;
    const struct dependency *dependency = at->dependency;
    if (dependency_is_optional(dependency) || dependency->requester->optional
        || at->excuse == EXCUSE_BY_PATH)
        return SEVERITY_WARNING;
    /* A file that cannot open its stack's runtime fails quietly, although the user installed one.
     */
    if (dependency->call && catalog_roles(catalog, dependency->name) & ROLE_RUNTIME
        && has_some_runtime(at, catalog_stack_of(catalog, dependency->name)))
        return SEVERITY_ERROR;
    /* Otherwise the feature may never be wanted, unless the user has installed what it takes. */
    return error_if(at->model->world->host && at->root->kind != ROOT_ALONE
                    && evidence == EVIDENCE_INSTALLED);
}

static bool most_fail(const struct tally *tally)
{
    struct count count = tally->modules;
    if (!tally->has_modules)
        count = tally->by_path.tried ? tally->by_path : tally->programs;
    return count.failed * 2 > count.tried;
}

/* A condition around an import is seldom about a library that every desktop has. */
static bool import_needs_it(const struct rule_context *at)
{
    enum necessity necessity = at->root->necessity;
    return necessity == NECESSITY_CERTAIN
        || (necessity == NECESSITY_LIKELY && at->dependency
            && catalog_roles(at->model->catalog, at->dependency->name) & ROLE_MANYLINUX);
}

/* conda's `lib` has the library in a release that will not do, or has a link that leads nowhere. */
static bool conda_should_have_it(const struct rule_context *at)
{
    const struct disk *disk = at->model->world->host->disk;
    const char *prefix = at->root->file->target->prefix;
    struct arena *arena = at->model->arena;
    return prefix && at->dependency
        && disk->inspect(disk, arena_printf(arena, "%s/conda-meta", prefix)) == DISK_FOLDER
        && disk->inspect(disk, arena_printf(arena, "%s/lib/%s", prefix, at->dependency->name))
               != DISK_NOTHING;
}

static enum severity weigh_failure(const struct rule_context *at, enum evidence evidence)
{
    const struct dependency *dependency = at->dependency;
    const struct root *root = at->root;
    const struct tally *tally = roots_tally(&at->check->roots, root->file->owner);
    bool is_installed = at->model->world->host != NULL;

    /* What was seen outranks what is guessed. */
    if (dependency
        && traced_failure_is_fatal(at->model,
                                   traced_failure(at->model, at->file, dependency->name)))
        return SEVERITY_ERROR;
    if (!(dependency && dependency->call) && traced_success(at->model, at->file)
        && at->excuse != EXCUSE_BY_PATH)
        return SEVERITY_NOTE;
    if (dependency && (dependency_is_deferred(dependency) || dependency_is_optional(dependency)))
        return weigh_late_failure(at, evidence);
    /* No entry point reaches the file, or the library is loaded by its path first. */
    if (root->kind == ROOT_ALONE || at->excuse == EXCUSE_BY_PATH)
        return SEVERITY_WARNING;
    /* The library was once there, or the user asked about this very file. */
    if (evidence == EVIDENCE_WAS_THERE || root->kind == ROOT_NAMED)
        return SEVERITY_ERROR;
    /* A distribution of plain libraries is in use as long as one of them loads. */
    if (root->kind == ROOT_TOP_LIBRARY)
        return error_if(!tally->has_loading_library && (evidence || is_installed));
    /* Someone has the library, or the distribution cannot be used on this host. */
    return error_if(
        evidence
        || (is_installed && (import_needs_it(at) || most_fail(tally) || conda_should_have_it(at))));
}

/* Even where Python catches the failure, the package has silently lost its native code. */
static enum severity weigh_refusal(const struct rule_context *at, enum evidence evidence)
{
    const struct root *root = at->root;
    if (root->result->misses_name_after_repair)
        return weigh_failure(at, EVIDENCE_NONE);
    if (!root_is_pythons(root) || traced_success(at->model, at->file))
        return weigh_failure(at, evidence);
    /* The package makes some library global, and nothing tells which. */
    bool may_be_served = !evidence && root->result->unbound.count && root->context
                      && id_map_get(&root->context->sequence->untraceable, ID(root->file->owner));
    return error_if(!may_be_served);
}

/* Some distributions carry builds for several systems, or can do without their modules. */
static enum severity weigh_unusable_module(const struct rule_context *at,
                                           const struct finding *finding)
{
    const struct tally *tally = roots_tally(&at->check->roots, at->file->owner);
    if (finding->has_fallback)
        return SEVERITY_WARNING;
    if (at->necessity >= NECESSITY_LIKELY || finding->evidence == EVIDENCE_WAS_THERE
        || at->file->is_named)
        return SEVERITY_ERROR;
    if (tally->has_native_module || (tally->has_loading_library && !tally->has_modules)
        || at->file->owner->is_pure)
        return at->necessity ? SEVERITY_WARNING : SEVERITY_NOTE;
    /* It has lost all of its native code. */
    return SEVERITY_ERROR;
}

static enum severity weigh_undeclared(const struct rule_context *at)
{
    bool is_expected =
        dependency_is_optional(at->dependency) || (at->model->world->host && at->file->is_alias);
    return is_expected ? SEVERITY_NOTE : SEVERITY_WARNING;
}

/* Some distributions carry builds for several machines, and pick one at run time. */
static enum severity weigh_foreign_file(const struct rule_context *at)
{
    const struct file *file = at->file;
    const struct tally *tally = roots_tally(&at->check->roots, file->owner);
    if (file->is_named)
        return SEVERITY_ERROR;
    if (file->is_module ? tally->has_native_module : tally->has_native_file)
        return SEVERITY_NOTE;
    return error_if(file->is_module);
}

static enum severity weigh_executable_stack(const struct rule_context *at)
{
    const struct host *host = at->model->world->host;
    return error_if(host && host->glibc_minor >= FIRST_GLIBC_REFUSING_EXECUTABLE_STACKS
                    && roots_module_reaches(&at->check->roots, at->file));
}

static bool is_installed_provider(const struct finding *finding)
{
    return finding->others.count && finding->others.items[0]->disk_path;
}

static enum severity weigh(const struct rule_context *at, const struct finding *finding)
{
    switch (finding_kind_rule(finding->kind)) {
    case RULE_WARNING_IN_WHEEL:
        return at->model->world->wheel ? SEVERITY_WARNING : SEVERITY_NOTE;
    case RULE_FAILURE:
        return weigh_failure(at, finding->evidence);
    case RULE_PROVIDED_FAILURE:
        return weigh_failure(at, is_installed_provider(finding) ? EVIDENCE_INSTALLED
                                                                : EVIDENCE_PROVIDER);
    case RULE_REFUSAL:
        return weigh_refusal(at, finding->evidence);
    case RULE_UNUSABLE_MODULE:
        return weigh_unusable_module(at, finding);
    case RULE_UNDECLARED:
        return weigh_undeclared(at);
    case RULE_FOREIGN_FILE:
        return weigh_foreign_file(at);
    case RULE_EXECUTABLE_STACK:
        return weigh_executable_stack(at);
    default:
        return severity_of_kind(finding->kind);
    }
}

void severity_settle(const struct rule_context *at, struct finding *finding)
{
    const struct world *world = at->model->world;
    finding->severity = weigh(at, finding);
    /* One working build is enough. */
    finding->is_other_build = finding->severity != SEVERITY_NOTE && at->root
                           && at->root->has_working_build
                           && (!at->dependency || dependency_failed(at->dependency));
    if (finding->is_other_build)
        finding->severity = SEVERITY_NOTE;
    /* The fault of a wheel that is only installed alongside is not this wheel's. */
    if (world->wheel && !world_judges(world, at->file))
        finding->severity = MIN_OF(finding->severity, SEVERITY_WARNING);
    /* Nothing in the environment uses such a file, and a plain repair may not touch it. */
    finding->is_unused = finding->severity != SEVERITY_NOTE && at->root
                      && at->root->kind == ROOT_ALONE && !at->model->settings->force
                      && !world_has_in_site(world, at->root->file);
    if (finding->is_unused)
        finding->severity = SEVERITY_NOTE;
}
