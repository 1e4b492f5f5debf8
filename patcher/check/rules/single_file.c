#include "patcher/check/rules/single_file.h"
#include "patcher/import/graph.h"

static void check_entry(const struct rule_context *at, const char *entry)
{
    if (entry[0] == '$' || strings_contain(&at->model->settings->explained_entries, entry))
        return;
    struct finding finding = {.kind =
                                  entry[0] == '/' ? FINDING_ABSOLUTE_ENTRY : FINDING_RELATIVE_ENTRY,
                              .entry = entry,
                              .fix = {.kind = FIX_DROP_ENTRY, .file = at->file, .entry = entry}};
    if (!*entry)
        finding.kind = FINDING_EMPTY_ENTRY;
    rule_report(at, finding);
}

static void check_need_for_driver(const struct rule_context *at)
{
    const struct catalog *catalog = at->model->catalog;
    const struct file *file = at->file;
    if (!(catalog_roles(catalog, file->name) & ROLE_CRASHES_WITHOUT_DRIVER))
        return;
    const struct stack *stack = catalog_stack_of(catalog, file->name);
    struct loaded alone = {.file = file, .origin = file->folder};
    if (stack && stack->driver
        && !search_run(&at->model->ldso,
                       &(struct query){.name = stack->driver, .requester = &alone})
                .found)
        rule_report(at, (struct finding){.kind = FINDING_CRASHES_WITHOUT_DRIVER, .stack = stack});
}

/* Some distributions carry builds for several machines, and pick one at run time. */
static void report_foreign(struct rule_context at)
{
    const struct file *file = at.file;
    struct arena *arena = at.model->arena;
    const struct tally *tally = roots_tally(&at.check->roots, file->owner);
    bool has_own_build =
        !file->is_named && (file->is_module ? tally->has_native_module : tally->has_native_file);
    at.route.reach =
        !has_own_build && (file->is_named || file->is_module) ? REACH_REQUIRED : REACH_UNREACHED;
    if (!has_own_build && file->is_module)
        at.route.import = imports_name_of(at.model, file->target, file->path);
    rule_report(&at,
                (struct finding){.kind = FINDING_FOREIGN_FILE,
                                 .is_expected = has_own_build,
                                 .built_for = architecture_name(&file->facts.architecture, arena),
                                 .needed_for = architecture_name(
                                     model_expected_architecture(at.model, file), arena)});
}

static void report_executable_stack(struct rule_context at)
{
    enum { FIRST_GLIBC_REFUSING = 41 };
    const struct host *host = at.model->world->host;
    bool is_refused = host && host->glibc_minor >= FIRST_GLIBC_REFUSING
                   && roots_module_reaches(&at.check->roots, at.file);
    if (is_refused)
        at.route = route_to_module(&at.check->roots, at.file);
    rule_report(
        &at, (struct finding){.kind = is_refused ? FINDING_REFUSED_STACK : FINDING_EXECUTABLE_STACK,
                              .fix = {.kind = FIX_CLEAR_STACK, .file = at.file}});
}

static void inspect_file(struct check *check, const struct file *file)
{
    struct model *model = check->model;
    const struct rule_context *at =
        &(struct rule_context){.check = check, .model = model, .file = file};
    const char *damage = file->damage ? file->damage : id_map_get(&model->refusals, ID(file));
    if (damage)
        rule_report(at, (struct finding){.kind = FINDING_DAMAGED_FILE, .reason = damage});
    LIST_EACH (loser, &file->overwritten)
        rule_report(at, (struct finding){.kind = FINDING_FILE_CONFLICT,
                                         .package = file->owner->metadata.name,
                                         .other_package = (*loser)->metadata.name});
    if (file->facts.kind == OBJECT_OTHER)
        return;

    if (model_is_foreign(model, file)) {
        report_foreign(*at);
        return;
    }
    if (view_wants_executable_stack(&model->view, file) && !view_platform(&model->view).musl)
        report_executable_stack(*at);
    const struct strings *entries = &view_search_path(&model->view, file)->entries;
    LIST_EACH (entry, entries)
        check_entry(at, *entry);
    check_need_for_driver(at);
}

void inspect_files(struct check *check)
{
    const struct model *model = check->model;
    for (struct file_cursor it = view_all_files(&model->view); file_cursor_next(&it);)
        if (it.file->kind == FILE_TARGET && !it.file->link_to
            && world_judges(model->world, it.file))
            inspect_file(check, it.file);
}
