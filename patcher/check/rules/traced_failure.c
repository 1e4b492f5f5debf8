#include "patcher/check/rules/traced_failure.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/check/bare_lack.h"
#include "patcher/resolve/stack_major.h"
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

/* The last module that was loaded before the request, of a package that has to do with the library.
 */
static const struct file *carrier_for(struct model *model, const struct traced_load *request,
                                      const struct file *holder)
{
    const struct file *carrier = NULL;
    const struct stack *stack = catalog_stack_of(model->catalog, holder->name);
    for (const struct traced_load *load = request->trace->items; load < request; load++) {
        const struct file *file =
            load->found && load->opened ? view_find_path(&model->view, load->found) : NULL;
        if (file && file->owner && file->is_module
            && (requirements_reach(&model->requirements, file->owner, holder->owner)
                || (stack_major_of(model, file, stack)
                    && !stack_majors_clash(model, file, holder))))
            carrier = file;
    }
    return carrier;
}

static bool inspect_failed_load(struct check *check, const struct traced_load *load)
{
    struct model *model = check->model;
    const char *name = path_name(load->name);
    if (!traced_failure_is_fatal(model, load))
        return false;
    if (is_explained(check, name, load->requester) || map_get(&check->cache->told_names, name)
        || strings_match(&model->settings->excluded, name))
        return true;
    const struct file *requester = view_find_path(&model->view, load->requester);
    bool is_for_python =
        load->opened && name == load->name && requester && file_opens_for_python(model, requester);
    const struct file *holder =
        is_for_python ? bare_name_holder(model, model->world->targets->items[0], name) : NULL;
    const struct file *carrier = holder ? carrier_for(model, load, holder) : NULL;
    if (carrier) {
        bare_name_report(check,
                         &(struct bare_lack){.script = carrier,
                                             .name = name,
                                             .route = {.reach = REACH_REQUIRED, .was_run = true},
                                             .carrier = carrier},
                         holder);
        return true;
    }
    /* The trace was taken before the plan. The next one tells what a repair has left. */
    if (model->view.plan.count
        || (load->trace->is_of_import && !strstr(load->trace->last_output, load->name)))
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

/* A copy in the targets that the process had loaded in place of the one that the file is linked to.
 */
static bool inspect_intruder(struct check *check, const struct trace *trace,
                             const struct traced_error *error)
{
    struct model *model = check->model;
    const struct file *file = view_find_path(&model->view, error->file);
    if (!file || world_judges(model->world, file))
        return false;
    LIST_EACH (load, trace) {
        const struct file *copy = load->found && strings_contain(&file->facts.needed, load->name)
                                    ? view_find_path(&model->view, load->found)
                                    : NULL;
        if (!copy || !world_judges(model->world, copy)
            || (error->provider && !text_equal(path_name(error->provider), copy->name)))
            continue;
        const struct file *own =
            search_run(
                &model->ldso,
                &(struct query){.name = load->name,
                                .requester = &(struct loaded){.file = file, .origin = file->folder},
                                .besides = copy})
                .found;
        struct symbol_import symbol = symbol_import_named(error->symbol ? error->symbol : "");
        if (!own
            || !(error->symbol ? symbol_tables_define(&model->symbols, own, &symbol, false)
                               : !version_missing(file, load->name, own)))
            continue;
        struct finding finding = {.kind = trace->status ? FINDING_BREAKS_SYSTEM_FILE
                                                        : FINDING_MAY_BREAK_SYSTEM_FILE,
                                  .library = load->name,
                                  .found = copy,
                                  .first = file,
                                  .symbol = error->symbol ? error->symbol : error->version};
        LIST_PUSH(model->arena, &finding.others, own);
        report(check, finding, copy->path);
        return true;
    }
    return false;
}

static void report_other_failure(struct check *check, const struct trace *trace)
{
    const char *last_line = trace->last_output;
    for (const char *at = last_line; (at = strchr(at, '\n')) && *++at;)
        last_line = at;
    report(check,
           (struct finding){
               .kind = trace->signalled ? FINDING_TRACE_WAS_KILLED : FINDING_TRACE_FAILED_OTHERWISE,
               .exit_status = (unsigned)trace->status,
               .quote = arena_substring(check->model->arena, last_line, strcspn(last_line, "\n"))},
           NULL);
}

static void inspect_one(struct check *check, const struct trace *trace)
{
    bool is_loaders_fault = false;
    LIST_EACH (load, trace)
        is_loaders_fault |= inspect_failed_load(check, load);
    if (check->model->view.plan.count)
        return;
    LIST_EACH (error, &trace->errors) {
        is_loaders_fault = true;
        if (!inspect_intruder(check, trace, error) && trace->status && !trace->is_of_import
            && !is_explained(check, NULL, error->file))
            report(check,
                   (struct finding){.kind = FINDING_TRACED_SYMBOL,
                                    .symbol = error->symbol ? error->symbol : error->version},
                   error->file);
    }
    if (!trace->is_of_import && !trace->saw_loader && !trace->status)
        report(check, (struct finding){.kind = FINDING_TRACE_IS_EMPTY}, NULL);
    if (!trace->is_of_import && trace->status && !is_loaders_fault)
        report_other_failure(check, trace);
}

void inspect_trace(struct check *check)
{
    LIST_EACH (trace, &check->model->traces)
        inspect_one(check, *trace);
}
