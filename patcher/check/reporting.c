#include "patcher/check/reporting.h"

#include "patcher/base/path.h"
#include "patcher/check/relevance.h"
#include "patcher/check/severity.h"
#include "patcher/resolve/traced.h"

/* Fills in all but the fix. False if the finding is none of this world's business. */
static bool complete(const struct rule_context *at, struct finding *finding)
{
    const struct world *world = at->model->world;
    bool is_judged = world_judges(world, at->file);
    /* Another wheel of the run has a report of its own. */
    if (world->wheel && !is_judged && !(at->file->owner && at->file->target->context_only))
        return false;

    /* What a run has loaded outranks what the model makes of it. */
    enum rule rule = finding_kind_rule(finding->kind);
    if ((rule == RULE_ABSENT || rule == RULE_BROKEN)
        && !(at->dependency && dependency_is_deferred(at->dependency))
        && (root_has_loaded(at->root)
            || (at->preload != PRELOAD_POSSIBLE && traced_success(at->model, at->file))))
        return false;
    finding->world = world;
    finding->root = at->root ? at->root->file : at->file;
    finding->target = (is_judged ? at->file : finding->root)->target;
    finding_add_file(finding, at->file, at->model->arena);
    if (at->dependency) {
        finding->library = finding->library ? finding->library : at->dependency->name;
        finding->relation = at->dependency->call ? RELATION_OPENS : RELATION_NEEDS;
    }
    severity_settle(at, finding);
    if (rule == RULE_ERROR && at->root && at->root->seen && !root_has_loaded(at->root)) {
        finding->import = at->root->seen->import->name;
        finding->was_run = true;
    }
    return true;
}

/* A target is not clean if its entry point fails in a file of another one. The site folders of one
 * environment are read as a whole, and need not say it twice. */
static void repeat_for_root(const struct rule_context *at, struct finding finding)
{
    const struct target *own = finding.root->target;
    if (finding.severity != SEVERITY_ERROR || own == finding.target
        || !world_judges(finding.world, finding.root)
        || (own->type == TARGET_SITE && finding.target->type == TARGET_SITE
            && targets_share_environment(own, finding.target)))
        return;
    finding.target = own;
    finding.subjects = (struct subjects){0};
    finding_add_file(&finding, at->file, at->model->arena);
    settings_admit(at->model->settings, &at->check->findings, finding, at->model->arena);
}

/* With --import, only what an import has stumbled over is repaired. */
static bool is_needed_by_import(const struct rule_context *at)
{
    const struct sighting *seen = at->root ? at->root->seen : NULL;
    if (!seen || !at->dependency)
        return !root_has_loaded(at->root);
    if (!root_has_loaded(at->root) && !dependency_is_deferred(at->dependency))
        return true;
    /* musl does not tell what native code has opened. */
    if (!seen->observation->trace.saw_loader)
        return seen->import->status != IMPORT_OK;
    return traced_failure_is_fatal(at->model,
                                   traced_failure(at->model, at->file, at->dependency->name));
}

bool rule_report(const struct rule_context *given, struct finding finding)
{
    struct rule_context *at = &(struct rule_context){0};
    *at = *given;
    finding.is_beyond_import = !is_needed_by_import(at);
    if (!relevance_settle(at, &finding) || !complete(at, &finding))
        return false;
    if (finding_code(&finding) == CODE_SHADOWED)
        id_map_add(&at->check->arena, &at->check->cache->shadowed, ID(at->file));
    finding.repairable &=
        !finding.is_other_build && !finding.is_unused && !finding.is_beyond_import;
    repeat_for_root(at, finding);
    bool is_admitted =
        settings_admit(at->model->settings, &at->check->findings, finding, at->model->arena);
    if (is_admitted && finding.severity == SEVERITY_ERROR && finding.was_run && finding.import)
        map_add(&at->check->arena, &at->check->cache->explained_imports, finding.import);
    return is_admitted && finding.repairable;
}

const struct file *file_in_name_only(struct model *model, const struct distribution *owner,
                                     const struct target *target, const char *path,
                                     const char *listed_name)
{
    struct file *file = file_invent(FILE_TARGET, path, NULL, model->arena);
    file->target = target;
    file->owner = owner;
    file->listed_name = listed_name ? listed_name : path_relative(model->arena, target->root, path);
    return file;
}
