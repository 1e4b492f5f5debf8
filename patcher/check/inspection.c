#include "patcher/check/inspection.h"

#include "patcher/check/entries.h"
#include "patcher/check/installs.h"
#include "patcher/check/severity.h"

/* Fills in all but the cure. False if the finding is none of this world's business. */
static bool complete(const struct inspection *at, struct finding *finding)
{
    const struct world *world = at->model->world;
    bool is_judged = world_judges(world, at->file);
    /* Another wheel of the run has a report of its own. */
    if (world->wheel && !is_judged && !(at->file->owner && at->file->target->context_only))
        return false;

    finding->world = world;
    finding->root = at->trial ? at->trial->root : at->file;
    finding->target = (is_judged ? at->file : finding->root)->target;
    finding_add_file(finding, at->file, at->model->arena);
    if (at->dependency) {
        finding->library = finding->library ? finding->library : at->dependency->name;
        finding->relation = at->dependency->call ? RELATION_OPENS : RELATION_NEEDS;
    }
    severity_settle(at, finding);
    return true;
}

/* A target is not clean if its entry point fails in a file of another one. The site folders of one
 * environment are read as a whole, and need not say it twice. */
static void repeat_for_root(const struct inspection *at, struct finding finding)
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
    rules_admit(at->model->rules, &at->check->findings, finding, at->model->arena);
}

bool inspection_report(const struct inspection *at, struct finding finding)
{
    if (!complete(at, &finding))
        return false;
    if (finding_code(&finding) == CODE_SHADOWED)
        id_map_add(&at->check->arena, &at->check->shadowed, ID(at->file));
    finding.repairable &= finding.severity != SEVERITY_NOTE;
    repeat_for_root(at, finding);
    return rules_admit(at->model->rules, &at->check->findings, finding, at->model->arena)
        && finding.severity != SEVERITY_NOTE;
}

/* CURE_REPAIR if nothing stands in its way. */
static enum cure_kind obstacle_to_leading(const struct inspection *at,
                                          const struct provider *provider)
{
    const struct file *requester = at->file;
    LIST_EACH (file, &provider->files) {
        if (!entry_between(at->model->world, requester->folder, (*file)->folder)) {
            inspection_report(at, (struct finding){.kind = FINDING_UNUSABLE_FOLDER_NAME,
                                                   .others = provider->files});
            return CURE_RENAME_FOLDER;
        }
    }
    if (at->dependency->call && at->trial->load.process->musl)
        return CURE_SET_LIBRARY_PATH;
    if (at->model->world->wheel && !requester->schemes && requester->facts.kind != OBJECT_PROGRAM)
        return CURE_NONE_IF_UNUSED;
    return CURE_REPAIR;
}

/* A provider that lacks a version is reported here, and one that lacks symbols with those. */
static bool is_unfit(const struct inspection *at, const struct file *provider)
{
    const char *version = at->dependency->call || at->trial->load.process->musl
                            ? NULL
                            : version_missing(at->file, at->dependency->name, provider);
    if (version)
        inspection_report(at, (struct finding){.kind = FINDING_OLD_LIBRARY,
                                               .evidence = EVIDENCE_PROVIDER,
                                               .found = provider,
                                               .name = version,
                                               .cure = install_required_release(at->model, at->file,
                                                                                provider->owner)});
    return version || inspect_provider_lacks_symbols(at, provider);
}

void inspection_report_curable(const struct inspection *at, struct finding finding,
                               struct remedy remedy)
{
    if (!at->dependency->loaded && remedy.kind == REMEDY_LEAD && remedy.provider.files.count
        && is_unfit(at, remedy.provider.files.items[0]))
        return;
    finding.is_preloaded = at->excuse == EXCUSE_BY_PATH;
    remedy.file = remedy.file ? remedy.file : at->file;
    remedy.name = at->dependency->name;
    remedy.from_entry_point = at->trial->kind != TRIAL_ALONE;
    finding.cure =
        (struct cure){.kind = obstacle_to_leading(at, &remedy.provider), .file = remedy.file};
    finding.repairable =
        finding.cure.kind == CURE_REPAIR && model_may_change(at->model, remedy.file);
    if (inspection_report(at, finding) && finding.repairable)
        LIST_PUSH(&at->check->arena, &at->check->remedies, remedy);
}

struct answer inspection_search(const struct inspection *at, const char *name,
                                const struct file *besides)
{
    struct query query = dependency_query(&at->trial->load, at->dependency);
    query.name = name;
    query.besides = besides;
    return search_run(&at->model->ldso, &query);
}
