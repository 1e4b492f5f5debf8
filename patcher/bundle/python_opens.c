#include "patcher/bundle/python_opens.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/bundle/included.h"
#include "patcher/catalog/library_name.h"
#include "patcher/import/bare_names.h"
#include "patcher/import/graph.h"
#include "patcher/import/modules.h"
#include "patcher/import/scripts.h"

enum { SCRIPT_LIMIT = 16 << 20 };

struct reader {
    struct bundler *bundler;
    struct model *model;
    const struct distribution *owner;
    struct python_opens opens;
    struct map served_stems;  /* by script and stem: a call there gets a copy */
    struct map really_served; /* by name: a real import has shown a module for it */
};

static void report(struct reader *self, enum finding_kind kind, const char *script,
                   const char *name, const char *path)
{
    struct finding finding = {
        .kind = kind, .library = name, .relation = RELATION_OPENS, .path = path};
    LIST_PUSH(self->model->arena, &finding.subjects,
              (struct subject){
                  NULL, path_relative(self->model->arena, self->model->world->site, script)});
    bundler_report(self->bundler, NULL, finding);
}

static struct copy *copy_named(const struct bundler *bundler, const char *name)
{
    LIST_EACH (copy, &bundler->copies)
        if (strings_contain(&(*copy)->names, name))
            return *copy;
    LIST_EACH (demand, &bundler->demands)
        if ((*demand)->copy && text_equal((*demand)->name, name))
            return (*demand)->copy;
    return NULL;
}

static bool can_load_first(struct model *model, const struct file *file)
{
    return file->is_module && module_is_picked(model, file) && model_may_change(model, file);
}

/* One will do if the import is sure to load it first. Where the source does not show what comes
 * before the call, it may be any. */
static struct files modules_before(struct reader *self, const char *script,
                                   const struct source_step *step)
{
    struct model *model = self->model;
    const struct import_sequence *sequence =
        imports_of_top(model, model->world->wheel, self->owner, script);
    const struct bare_call *call = id_map_get(&sequence->bare_calls, ID(step));
    struct files modules = {0};
    for (size_t i = 0; i < (call ? call->position : sequence->count); i++) {
        const struct import_step *earlier = sequence->items[i];
        if (!can_load_first(model, earlier->file))
            continue;
        modules.count = earlier->likelihood == LIKELIHOOD_CERTAIN ? 0 : modules.count;
        LIST_PUSH(model->arena, &modules, earlier->file);
        if (earlier->likelihood == LIKELIHOOD_CERTAIN)
            return modules;
    }
    if (call && call->likelihood >= LIKELIHOOD_CONDITIONAL)
        return modules;
    modules.count = 0;
    for (struct file_cursor it = view_all_files(&model->view); file_cursor_next(&it);)
        if (can_load_first(model, it.file))
            LIST_PUSH(model->arena, &modules, it.file);
    return modules;
}

static const char *key_of(struct reader *self, const char *script, const char *name)
{
    return arena_printf(self->model->arena, "%s\n%s", script,
                        library_name_stem(self->model->arena, name));
}

static void serve(struct reader *self, const char *script, const struct source_step *step,
                  struct copy *copy, const char *name)
{
    struct python_open open = {name, copy, modules_before(self, script, step)};
    strings_add_once(self->model->arena, &copy->names, name);
    map_add(self->model->arena, &self->served_stems, key_of(self, script, name));
    LIST_PUSH(self->model->arena, &self->opens, open);
    if (open.modules.count == 0 && !map_get(&self->really_served, name))
        report(self, FINDING_OUT_OF_PYTHONS_REACH, script, name, NULL);
}

static void serve_request(struct reader *self, const struct bare_request *request)
{
    LIST_EACH (name, &request->names) {
        struct copy *copy =
            request->step->kind == STEP_LOAD ? copy_named(self->bundler, *name) : NULL;
        if (copy && (copy->is_included || !request->has_fallback))
            serve(self, request->script, request->step, copy, *name);
    }
}

static void serve_real_load(struct reader *self, const struct real_load *load)
{
    struct model *model = self->model;
    struct copy *copy = load->module ? copy_named(self->bundler, load->name) : NULL;
    const struct file *module = copy ? view_find_path(&model->view, load->module) : NULL;
    if (!module || !can_load_first(model, module))
        return;
    struct python_open open = {.name = load->name, .copy = copy};
    LIST_PUSH(model->arena, &open.modules, module);
    LIST_PUSH(model->arena, &self->opens, open);
    map_add(model->arena, &self->really_served, load->name);
    if (load->was_sought && !strings_match(&model->settings->bundling.included, load->name))
        report(self, FINDING_FOUND_BY_PYTHON_HERE, load->requester, load->name, load->found);
}

/* A computed name may be that of an included library which the script mentions. */
static void serve_computed_names(struct reader *self, const char *script)
{
    struct model *model = self->model;
    const struct source_step *computed = NULL;
    LIST_EACH (step, &script_at(model, script)->source)
        computed = !computed && step->kind == STEP_LOAD && !step->is_bare ? step : computed;
    struct buffer text = {0};
    if (computed)
        model->world->operations->read_text(model->world, script, SCRIPT_LIMIT, &text);
    LIST_EACH (copy, &self->bundler->copies) {
        for (size_t i = 0; text.size && (*copy)->is_included && i < (*copy)->names.count; i++) {
            const char *name = (*copy)->names.items[i];
            const char *core = text_starts(name, "lib") ? name + strlen("lib") : name;
            if (!strstr(buffer_text(&text),
                        arena_substring(model->arena, core, strcspn(core, "."))))
                continue;
            LIST_PUSH(model->arena, &self->opens,
                      (struct python_open){name, *copy, modules_before(self, script, computed)});
        }
    }
    buffer_release(&text);
}

/* What find_library returns is loaded too, so it takes one more computed load to be another way. */
static bool has_other_way(struct model *model, const struct bare_request *request)
{
    int surplus = 0;
    LIST_EACH (step, &script_at(model, request->script)->source)
        surplus += (step->kind == STEP_LOAD && !step->is_bare) - (step->kind == STEP_FIND);
    return request->step->kind == STEP_FIND ? surplus > 0 : request->has_fallback;
}

/* A script may name libraries of other systems, so only a call that the import surely makes counts.
 */
static void warn_of_absence(struct reader *self, const struct bare_request *request)
{
    struct model *model = self->model;
    const struct import_sequence *sequence =
        imports_of_top(model, model->world->wheel, self->owner, request->script);
    const struct bare_call *call = id_map_get(&sequence->bare_calls, ID(request->step));
    const char *name = request->names.items[0];
    if (call && call->likelihood == LIKELIHOOD_CERTAIN && request->names.count == 1
        && !strings_match(&model->settings->excluded, name)
        && !view_first(&model->view, BY_NAME, name)
        && supply_of(model, self->bundler->policy, view_first_file(&model->view), name).kind
               == SUPPLY_NONE)
        report(self, FINDING_OPENED_BY_PYTHON_NOWHERE, request->script, name, NULL);
}

/* find_library asks the system's own tools, which know nothing of a wheel. */
static void warn_of_machines(struct reader *self, const struct bare_request *request)
{
    struct model *model = self->model;
    bool is_find = request->step->kind == STEP_FIND;
    struct strings patterns = {0};
    LIST_EACH (name, &request->names) {
        if (has_other_way(model, request)
            || map_get(&self->served_stems, key_of(self, request->script, *name)))
            return;
        LIST_PUSH(model->arena, &patterns,
                  arena_printf(model->arena, "%s%s", pattern_of_text(*name, model->arena),
                               is_find ? "*" : ""));
    }
    struct inclusions found = included_search(self->bundler, &patterns);
    if (!found.count && !is_find)
        warn_of_absence(self, request);
    LIST_EACH (one, &found) {
        const char *name = is_find ? file_soname(one->library) : one->name;
        enum supply_kind kind = supply_of(model, NULL, view_first_file(&model->view), name).kind;
        if (kind == SUPPLY_NONE || kind == SUPPLY_INCLUDED) {
            report(self, is_find ? FINDING_FOUND_BY_PYTHON_HERE : FINDING_OPENED_BY_PYTHON_HERE,
                   request->script, name, one->library->path);
            return;
        }
    }
}

struct python_opens python_opens_find(struct bundler *bundler)
{
    struct model *model = bundler->model;
    struct reader self = {
        .bundler = bundler, .model = model, .owner = model->world->wheel->distributions.items[0]};
    LIST_EACH (load, bundler->real_loads)
        serve_real_load(&self, load);
    struct bare_requests requests = bare_requests_of(model, self.owner);
    LIST_EACH (request, &requests)
        serve_request(&self, request);
    LIST_EACH (request, &requests)
        warn_of_machines(&self, request);
    struct strings scripts = scripts_that_load(model, self.owner);
    for (size_t i = 0; bundler->settings->bundling.included.count && i < scripts.count; i++)
        serve_computed_names(&self, scripts.items[i]);
    return self.opens;
}

void python_opens_lead(struct bundler *bundler, const struct python_opens *opens)
{
    LIST_EACH (open, opens) {
        LIST_EACH (module, &open->modules) {
            if (!strings_contain(&view_facts(&bundler->model->view, *module)->needed, open->name))
                editor_apply(
                    &bundler->editor,
                    (struct edit){.kind = EDIT_ADD_NEED, .file = *module, .value = open->name});
            editor_lead(&bundler->editor, *module, open->copy->file);
        }
    }
    editor_choose_tags(&bundler->editor);
}
