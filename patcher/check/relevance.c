#include "patcher/check/relevance.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/import/graph.h"
#include "patcher/import/observed_roots.h"

static bool came_through(const struct observed_import *failure, const struct file *file)
{
    LIST_EACH (top, &file->owner->tops) {
        size_t length = strlen(*top);
        LIST_EACH (script, &failure->scripts)
            for (const char *at = *script;
                 (at = strstr(at, "-packages/")) && (at += strlen("-packages/"));)
                if (!strncmp(at, *top, length) && strchr("./", at[length]))
                    return true;
    }
    return file_is_of_import(file, failure->name);
}

/* The import that has met this very file and could not use it, or NULL. */
static const struct observed_import *import_stopped_by(struct model *model,
                                                       const struct observation *observation,
                                                       const struct file *file, bool *has_loaded)
{
    LIST_EACH (load, &observation->loads) {
        if (load->kind == OBSERVED_FIND || !text_equal(path_name(load->name), file->name))
            continue;
        if (load->end != LOAD_WORKED)
            return &observation->imports.items[load->turn];
        *has_loaded |= observed_file(model, load) == file;
    }
    const char *name = file->facts.kind == OBJECT_OTHER || file->is_module
                         ? imports_name_of(model, file->target, file->path)
                         : NULL;
    return !*has_loaded && name && map_get(&observation->sought, name)
             ? &observation->imports.items[observation->imports.count - 1]
             : NULL;
}

bool relevance_settle(struct rule_context *at, struct finding *finding)
{
    const struct observations *observations = at->model->observations;
    if (!observations || at->root || at->route.was_run)
        return true;
    enum rule rule = finding_kind_rule(finding->kind);
    bool is_failure = rule == RULE_ABSENT || rule == RULE_BROKEN || rule == RULE_ERROR;
    bool has_loaded = false;
    for (size_t i = 0; is_failure && at->file->owner && i < observations->count; i++) {
        const struct observation *observation = observations->items[i];
        const struct observed_import *failure = observation_failure(observation);
        const struct observed_import *import =
            import_stopped_by(at->model, observation, at->file, &has_loaded);
        if (failure && strstr(failure->message, at->file->listed_name)) {
            import = failure;
            finding->cause = finding->cause == CAUSE_UNVERIFIED ? CAUSE_BROKEN : finding->cause;
        }
        /* Source stands in for a module that is for another interpreter. */
        if (import && import->status == IMPORT_OK
            && (finding->cause == CAUSE_UNVERIFIED || finding->cause == CAUSE_ABSENT))
            return false;
        /* A file that is gone leaves no trace of the search for it. */
        if (!import && failure && !has_loaded && !at->model->view.plan.count
            && at->route.reach != REACH_UNREACHED
            && (rule == RULE_ERROR || at->route.reach == REACH_REQUIRED)
            && came_through(failure, at->file))
            import = failure;
        if (import) {
            at->route = (struct route){.reach = REACH_REQUIRED,
                                       .import = import->name,
                                       .was_run = true,
                                       .works = import->status == IMPORT_OK
                                             && !file_is_of_import(at->file, import->name)};
            finding->import = import->name;
            finding->was_run = true;
            finding->is_expected = false;
            return !(at->route.works && rule == RULE_ERROR && observations->is_all_that_counts);
        }
    }
    return !observations->is_all_that_counts && !(has_loaded && rule != RULE_ERROR);
}
