#include "patcher/check/rules/traced_failure.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/resolve/traced.h"

static void report(struct check *check, struct finding finding, const char *path)
{
    struct model *model = check->model;
    const struct file *file = path ? view_find_path(&model->view, path) : NULL;
    finding.world = model->world;
    finding.target =
        file && world_judges(model->world, file) ? file->target : model->world->targets->items[0];
    if (file)
        finding_add_file(&finding, file, model->arena);
    settings_report(model->settings, &check->findings, finding, model->arena);
}

static bool is_explained(const struct check *check, const char *library, const char *path)
{
    LIST_EACH (finding, &check->findings) {
        if ((*finding)->severity != SEVERITY_ERROR)
            continue;
        if (library && text_equal((*finding)->library, library))
            return true;
        LIST_EACH (subject, &(*finding)->subjects)
            if (subject->file && text_equal(subject->file->path, path))
                return true;
    }
    return false;
}

static bool inspect_failed_load(struct check *check, const struct traced_load *load)
{
    struct model *model = check->model;
    const char *name = path_name(load->name);
    if (!traced_failure_is_fatal(model, load))
        return false;
    if (is_explained(check, name, load->requester)
        || strings_match(&model->settings->excluded, name))
        return true;
    struct finding finding = {.kind = FINDING_TRACED_FAILURE,
                              .library = name,
                              .relation = load->opened ? RELATION_OPENS : RELATION_NEEDS};
    for (struct file_cursor it = view_files(&model->view, BY_NAME, name); file_cursor_next(&it);)
        LIST_PUSH(model->arena, &finding.others, it.file);
    if (finding.others.count)
        finding.kind = FINDING_TRACED_OUT_OF_REACH;
    report(check, finding, load->requester);
    return true;
}

void inspect_trace(struct check *check)
{
    const struct trace *trace = check->model->trace;
    /* The trace was taken before the plan. The next one tells what a repair has left. */
    if (!trace || check->model->view.plan.count)
        return;
    if (!trace->saw_loader)
        report(check, (struct finding){.kind = FINDING_TRACE_IS_EMPTY}, NULL);
    bool is_loaders_fault = false;
    LIST_EACH (load, trace)
        is_loaders_fault |= inspect_failed_load(check, load);
    LIST_EACH (error, &trace->errors) {
        is_loaders_fault = true;
        if (trace->status && !is_explained(check, NULL, error->file))
            report(check,
                   (struct finding){.kind = FINDING_TRACED_SYMBOL,
                                    .symbol = error->symbol ? error->symbol : error->version},
                   error->file);
    }
    if (trace->status && !is_loaders_fault) {
        const char *last_line = trace->last_output;
        for (const char *at = last_line; (at = strchr(at, '\n')) && *++at;)
            last_line = at;
        report(check,
               (struct finding){.kind = trace->signalled ? FINDING_TRACE_WAS_KILLED
                                                         : FINDING_TRACE_FAILED_OTHERWISE,
                                .exit_status = (unsigned)trace->status,
                                .quote = arena_substring(check->model->arena, last_line,
                                                         strcspn(last_line, "\n"))},
               NULL);
    }
}
