/* How severe a finding is.
 *
 * A working environment is full of files that cannot load: plug-ins for absent systems, builds for
 * other machines, libraries that count on their loader's search path. So a failed load is weighed
 * by two facts: who gets there, and why it fails. Every other kind has one severity, in kinds.h. */
#include "patcher/check/severity.h"

#include "patcher/resolve/traced.h"

#define E SEVERITY_ERROR
#define W SEVERITY_WARNING
#define N SEVERITY_NOTE
#define ROW(broken, absent, unverified)                                                            \
    {                                                                                              \
        [CAUSE_BROKEN] = (broken), [CAUSE_ABSENT] = (absent), [CAUSE_UNVERIFIED] = (unverified)    \
    }

typedef enum severity severity_table[REACH_REQUIRED + 1][CAUSE_BROKEN + 1];

static const severity_table INSTALLED = {
    [REACH_REQUIRED] = ROW(E, E, W),
    [REACH_OPTIONAL] = ROW(E, W, N),
    [REACH_UNREACHED] = ROW(W, N, N),
};

/* What is absent from a wheel may be on its host, and its author wants to hear of every doubt. */
static const severity_table IN_A_WHEEL = {
    [REACH_REQUIRED] = ROW(E, W, W),
    [REACH_OPTIONAL] = ROW(E, W, W),
    [REACH_UNREACHED] = ROW(W, W, W),
};

static bool is_opened_later(const struct rule_context *at)
{
    return at->dependency
        && (dependency_is_deferred(at->dependency) || dependency_is_optional(at->dependency));
}

static bool can_be_done_without(const struct dependency *dependency)
{
    return dependency_is_optional(dependency) || dependency->requester->optional;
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

/* A framework that cannot open its stack's runtime falls back to the CPU without a word, although
 * the user has installed one. */
static bool misses_installed_runtime(const struct rule_context *at)
{
    const struct dependency *dependency = at->dependency;
    const struct catalog *catalog = at->model->catalog;
    return dependency && dependency->call && !can_be_done_without(dependency) && !at->preload
        && catalog_roles(catalog, dependency->name) & ROLE_RUNTIME
        && has_some_runtime(at, catalog_stack_of(catalog, dependency->name));
}

static void find_reach_and_cause(const struct rule_context *at, struct route route,
                                 struct finding *finding)
{
    bool is_driver = finding_code(finding) == CODE_NO_DRIVER;
    if (is_driver && !route.was_run && at->root && at->root->file->is_module
        && !roots_tally(&at->check->roots, at->root->file->owner)->module_loads_without_driver)
        route.reach = REACH_REQUIRED;
    finding->reach = route.reach;
    finding->import = route.import;
    finding->was_run = route.was_run;
    if (!finding->cause)
        finding->cause =
            finding_kind_rule(finding->kind) == RULE_BROKEN ? CAUSE_BROKEN : CAUSE_ABSENT;

    const struct traced_load *traced =
        at->dependency ? traced_failure(at->model, at->file, at->dependency->name) : NULL;
    if (traced && (!route.was_run || is_opened_later(at)) && !route.works
        && traced_failure_is_fatal(at->model, traced)) {
        if (traced->trace->failed_import) {
            finding->import = traced->trace->failed_import;
            finding->was_run = true;
        }
        finding->reach = REACH_REQUIRED;
        finding->cause = MAX_OF(finding->cause, CAUSE_ABSENT);
        return;
    }
    if (at->preload == PRELOAD_POSSIBLE || route.may_be_unused)
        finding->cause = CAUSE_UNVERIFIED;
    if (is_opened_later(at))
        finding->reach = can_be_done_without(at->dependency) ? REACH_UNREACHED
                                                             : MIN_OF(route.reach, REACH_OPTIONAL);
}

static enum severity weigh_failed_load(const struct rule_context *at, struct finding *finding)
{
    struct route route = at->root ? route_to(&at->check->roots, at->root) : at->route;
    find_reach_and_cause(at, route, finding);
    bool is_installed = at->model->world->host != NULL;
    if (misses_installed_runtime(at)) {
        finding->reach = REACH_OPTIONAL;
        finding->cause = CAUSE_BROKEN;
        return route.works ? SEVERITY_WARNING : SEVERITY_ERROR;
    }
    enum severity severity =
        (is_installed ? INSTALLED : IN_A_WHEEL)[finding->reach][finding->cause];
    /* The run outranks the reading: an import that works has no error. */
    if (route.works)
        severity = MIN_OF(severity, (is_opened_later(at) ? !can_be_done_without(at->dependency)
                                                         : finding->cause == CAUSE_BROKEN)
                                        ? SEVERITY_WARNING
                                        : SEVERITY_NOTE);
    else if (route.was_run && !route.is_last_resort && finding->reach == REACH_REQUIRED
             && finding->cause != CAUSE_UNVERIFIED)
        return SEVERITY_ERROR;
    /* Images are built without a driver. */
    if (finding_code(finding) == CODE_NO_DRIVER)
        return finding->reach == REACH_REQUIRED ? SEVERITY_WARNING : SEVERITY_NOTE;
    /* Whoever has one major of a stack wants the GPU, so a build for another is worth a word. */
    if (finding_code(finding) == CODE_WRONG_MAJOR)
        severity = MAX_OF(severity, SEVERITY_WARNING);
    /* Nobody has asked for what a wheel opens later, until it is installed. */
    return !is_installed && is_opened_later(at) ? MIN_OF(severity, SEVERITY_WARNING) : severity;
}

void severity_settle(const struct rule_context *at, struct finding *finding)
{
    const struct world *world = at->model->world;
    enum rule rule = finding_kind_rule(finding->kind);
    if (rule == RULE_ABSENT || rule == RULE_BROKEN)
        finding->severity = weigh_failed_load(at, finding);
    else if (rule == RULE_WARNING_IN_WHEEL)
        finding->severity = world->wheel ? SEVERITY_WARNING : SEVERITY_NOTE;
    else
        finding->severity = severity_of_kind(finding->kind);

    const struct file *root = at->root ? at->root->file : NULL;
    /* One working build is enough. */
    finding->is_other_build = finding->cause && root && finding->reach != REACH_REQUIRED
                           && at->root->fails && is_alternative(at->model, root)
                           && roots_tally(&at->check->roots, root->owner)->alternative_loads;
    /* Nothing in the environment uses such a file, and a plain repair may not touch it. */
    finding->is_unused = rule != RULE_NOTE && root && at->root->kind == ROOT_ALONE
                      && finding->reach <= REACH_UNREACHED && !at->model->settings->force
                      && !world_has_in_site(world, root);
    if (finding->is_expected || finding->is_other_build || finding->is_unused)
        finding->severity = SEVERITY_NOTE;
    /* Neither stops what was asked for: the fault of a wheel that is only installed alongside, and
     * a library that is opened after the import. */
    if ((world->wheel && !world_judges(world, at->file))
        || (finding->is_beyond_import && is_opened_later(at)))
        finding->severity = MIN_OF(finding->severity, SEVERITY_WARNING);
}
