/* Planning goes in rounds. A round carries out the repairs of the latest check, and checks again:
 * a fix can bring new libraries within reach, with troubles of their own. When the rounds end, the
 * result is held against the baseline. If an edit did harm, the plan is cut back to the baseline
 * and made again without touching that file. Such an edit may have been harmful only while the
 * others were missing, so once those are made they become the baseline, and it gets another try. */
#include "patcher/plan/planner.h"

#include "patcher/check/purelib.h"
#include "patcher/plan/editor.h"
#include "patcher/plan/harm.h"
#include "patcher/plan/repairs.h"
#include "patcher/plan/requests.h"

enum { PATIENT_ROUNDS = 8 };

struct planner {
    struct model *model;
    struct editor editor;
    const struct check *baseline;
    size_t baseline_edits;
    struct check own_baseline; /* once the baseline is not the caller's */
    struct check latest;       /* of the view as it is, if that is past the baseline */
    struct id_map frozen;      /* by file: its edit did harm */

    struct findings met;      /* in any round since the baseline */
    struct findings settled;  /* in the rounds that were kept */
    struct findings refusals; /* of the edits that did harm */
    struct findings comments; /* on the plan itself */
};

static size_t edit_count(const struct planner *self)
{
    return self->model->view.plan.count;
}

static bool is_past_baseline(const struct planner *self)
{
    return edit_count(self) > self->baseline_edits;
}

static const struct check *current(const struct planner *self)
{
    return is_past_baseline(self) ? &self->latest : self->baseline;
}

static void check_again(struct planner *self)
{
    check_release(&self->latest);
    check_run(&self->latest, self->model);
    /* That a new entry lacks its twins for a while is nothing that was wrong with the wheel. */
    LIST_EACH (finding, &self->latest.findings)
        if (finding_code(*finding) != CODE_SPLIT_LAYOUT)
            findings_add(&self->met, *finding, self->model->arena);
}

static bool apply_repairs(struct planner *self, bool from_entry_point)
{
    const struct check *check = current(self);
    size_t count = edit_count(self);
    LIST_EACH (repair, &check->repairs)
        if (repair->from_entry_point == from_entry_point
            && !id_map_get(&self->frozen, ID(file_behind_link(repair->file))))
            editor_apply_repair(&self->editor, repair);
    editor_choose_tags(&self->editor);
    return edit_count(self) > count;
}

/* Entry points go first: a library that fails alone may load well once they reach it. Every round
 * adds an entry, an alias or a tag that was not there, or removes an old alias, so the rounds end.
 * A long chain of libraries would take a round for each link, so late rounds repair all at once. */
static void run_rounds(struct planner *self)
{
    for (unsigned round = 0;; round++) {
        bool has_edited = apply_repairs(self, true);
        if (!has_edited || round >= PATIENT_ROUNDS)
            has_edited |= apply_repairs(self, false);
        if (!has_edited)
            break;
        check_again(self);
    }
    size_t count = edit_count(self);
    if (self->model->world->site)
        editor_add_twins(&self->editor);
    if (edit_count(self) > count)
        check_again(self);
}

static void freeze(struct planner *self, const struct harm *harm)
{
    struct model *model = self->model;
    struct finding finding = {.kind = FINDING_UNSAFE_REPAIR,
                              .world = model->world,
                              .target = harm->culprit->target,
                              .library = harm->name,
                              .found = harm->before};
    if (harm->after)
        LIST_PUSH(model->arena, &finding.others, harm->after);
    finding_add_file(&finding, harm->culprit, model->arena);
    settings_report(model->settings, &self->refusals, finding, model->arena);
}

static bool run_rounds_without_harm(struct planner *self, struct error *err)
{
    self->frozen = (struct id_map){0};
    self->refusals = (struct findings){0};
    for (run_rounds(self); is_past_baseline(self); run_rounds(self)) {
        struct harms harms = harms_find(self->baseline);
        if (harms.count == 0)
            break;
        LIST_EACH (harm, &harms) {
            if (harm->culprit && id_map_add(self->model->arena, &self->frozen, ID(harm->culprit)))
                freeze(self, harm);
            else if (harm == harms.items)
                return error_set(err, "a repair would change which %s is loaded for %s", harm->name,
                                 harm->victim->listed_name);
        }
        editor_truncate(&self->editor, self->baseline_edits);
        self->met = (struct findings){0};
    }
    findings_add_all(&self->settled, &self->met, self->model->arena);
    return true;
}

static void take_as_baseline(struct planner *self)
{
    check_release(&self->own_baseline);
    check_run(&self->own_baseline, self->model);
    self->baseline = &self->own_baseline;
    self->baseline_edits = edit_count(self);
}

static bool plan_repairs(struct planner *self, struct error *err)
{
    do {
        if (is_past_baseline(self))
            take_as_baseline(self);
        if (!run_rounds_without_harm(self, err))
            return false;
    } while (is_past_baseline(self) && self->refusals.count);
    return check_is_complete(current(self), err);
}

static void comment(struct planner *self, enum finding_kind kind, const char *folder)
{
    struct model *model = self->model;
    settings_report(model->settings, &self->comments,
                    (struct finding){.kind = kind, .target = model->world->wheel, .folder = folder},
                    model->arena);
}

static void move_to_platlib(struct planner *self)
{
    if (self->model->settings->keep_purelib || purelib_judge(self->model) != PURELIB_SHOULD_MOVE)
        return;
    editor_apply(&self->editor, (struct edit){.kind = EDIT_MAKE_PLATLIB});
    const char *shared = purelib_shared_package(self->model);
    if (shared)
        comment(self, FINDING_SHARED_PACKAGE, shared);
}

static void comment_on_twins(struct planner *self)
{
    const struct strings *pythons = &self->model->world->python_folders;
    LIST_EACH (edit, &self->model->view.plan) {
        if (pythons->count > 1 && edit->kind == EDIT_ADD_ENTRY
            && strstr(edit->text, pythons->items[1])
            && !strings_contain(&edit->file->search_path.entries, edit->text)) {
            comment(self, FINDING_SEVERAL_PYTHONS, NULL);
            return;
        }
    }
}

/* The library that stands for it may still have its faults. */
static bool is_merged(const struct view *view, const struct file *file)
{
    return file && !file->is_alias && view_removes(view, file);
}

static void add_if_cured(struct findings *findings, struct finding cured,
                         const struct findings *left, const struct view *view)
{
    struct arena *arena = view->arena;
    const struct finding *rest = findings_find(left, &cured);
    struct subjects all = cured.subjects;
    cured.subjects = (struct subjects){0};
    LIST_EACH (subject, &all)
        if (!rest
            || !(findings_list_subject(left, rest, subject->name)
                 || is_merged(view, subject->file)))
            LIST_PUSH(arena, &cured.subjects, *subject);
    cured.fixed = true;
    if ((cured.severity != SEVERITY_NOTE || cured.repairable) && (!rest || cured.subjects.count))
        findings_add(findings, &cured, arena);
}

static void collect_findings(struct planner *self, const struct check *before,
                             struct findings *findings)
{
    struct arena *arena = self->model->arena;
    const struct findings *left = &current(self)->findings;
    findings_add_all(findings, left, arena);
    struct findings earlier = {0};
    findings_add_all(&earlier, &before->findings, arena);
    findings_add_all(&earlier, &self->settled, arena);
    LIST_EACH (finding, &earlier)
        add_if_cured(findings, **finding, left, &self->model->view);
    findings_add_all(findings, &self->refusals, arena);
    findings_add_all(findings, &self->comments, arena);
}

bool planner_run(const struct check *before, struct findings *findings, struct error *err)
{
    struct planner self = {.model = before->model,
                           .editor = {.model = before->model},
                           .baseline = before,
                           .baseline_edits = before->model->view.plan.count};
    if (self.model->world->wheel)
        move_to_platlib(&self);
    requests_apply(&self.editor, &self.comments);
    bool ok = plan_repairs(&self, err);
    if (ok) {
        comment_on_twins(&self);
        collect_findings(&self, before, findings);
        editor_forget_reorderings(&self.editor);
    }
    check_release(&self.latest);
    check_release(&self.own_baseline);
    return ok;
}
