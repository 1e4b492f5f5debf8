#include "patcher/plan/rehearsal.h"

#include "patcher/plan/editor.h"
#include "patcher/plan/harm.h"
#include "patcher/plan/planner.h"

/* A round shows only harms that are independent. What still does harm after these is given up. */
enum { MOST_ROUNDS = 4 };

/* `item` points into the list. */
static void withdraw(struct findings *findings, const struct finding *const *item,
                     enum fix_kind instead, struct arena *arena)
{
    struct finding finding = **item;
    finding.fix.kind = instead;
    finding.repairable = false;
    findings_revise(findings, (size_t)(item - findings->items), finding, arena);
}

static size_t count_subjects_in(const struct finding *finding, const struct id_map *files)
{
    size_t count = 0;
    LIST_EACH (subject, &finding->subjects)
        count += subject->file && id_map_get(files, ID(file_behind_link(subject->file)));
    return count;
}

static void withdraw_refused(struct findings *findings, const struct findings *left,
                             struct arena *arena)
{
    struct id_map refused = {0};
    LIST_EACH (finding, left)
        if ((*finding)->kind == FINDING_UNSAFE_REPAIR)
            LIST_EACH (subject, &(*finding)->subjects)
                id_map_add(arena, &refused, ID(subject->file));
    LIST_EACH (item, findings) {
        const struct finding *finding = *item;
        if (refused.count && finding->fix.kind == FIX_REPAIR && !finding->fixed
            && count_subjects_in(finding, &refused) == finding->subjects.count
            && findings_find(left, finding))
            withdraw(findings, item, FIX_NONE_SAFE, arena);
    }
}

static bool is_offer(const struct finding *finding)
{
    return finding->fix.kind == FIX_ADD_PATH && !finding->fixed;
}

static struct harms try_offers(const struct check *before, const struct findings *findings)
{
    struct editor editor = {.model = before->model};
    size_t edit_count = editor.model->view.plan.count;
    LIST_EACH (finding, findings)
        for (size_t i = 0; is_offer(*finding) && i < (*finding)->subjects.count; i++)
            if (model_may_change(editor.model, (*finding)->subjects.items[i].file))
                editor_lead(&editor, (*finding)->subjects.items[i].file, (*finding)->fix.library);
    editor_choose_tags(&editor);
    if (editor.model->view.plan.count == edit_count)
        return (struct harms){0};
    struct harms harms = harms_find(before);
    editor_truncate(&editor, edit_count);
    return harms;
}

static void withdraw_harmful_offers(const struct check *before, struct findings *findings)
{
    for (int round = 1; round <= MOST_ROUNDS; round++) {
        struct harms harms = try_offers(before, findings);
        if (harms.count == 0)
            return;
        struct id_map culprits = {0};
        LIST_EACH (harm, &harms)
            id_map_add(before->model->arena, &culprits, ID(harm->culprit));
        LIST_EACH (finding, findings)
            if (is_offer(*finding)
                && (round == MOST_ROUNDS || count_subjects_in(*finding, &culprits)))
                withdraw(findings, finding, FIX_NONE_SAFE, before->model->arena);
    }
}

static void withdraw_impossible(const struct model *model, struct findings *findings)
{
    LIST_EACH (item, findings) {
        const struct finding *finding = *item;
        if (finding->fix.kind == FIX_REPAIR && !finding->fixed && model->refusals.count
            && count_subjects_in(finding, &model->refusals) == finding->subjects.count)
            withdraw(findings, item, FIX_NONE_POSSIBLE, model->arena);
    }
}

bool rehearse_check(struct check *check, plan_trial *try_plan, void *context)
{
    struct view *view = &check->model->view;
    size_t edit_count = view->plan.count;
    struct findings left = {0};
    struct error ignored;
    if (check->repairs.count && !planner_run(check, &left, &ignored)) {
        view_truncate(view, edit_count);
        LIST_EACH (finding, &check->findings)
            if ((*finding)->repairable)
                withdraw(&check->findings, finding, FIX_NONE_SAFE, check->model->arena);
    }
    bool is_accepted = view->plan.count == edit_count || try_plan(context);
    withdraw_impossible(check->model, &check->findings);
    withdraw_refused(&check->findings, &left, check->model->arena);
    withdraw_harmful_offers(check, &check->findings);
    view_truncate(view, edit_count);
    return is_accepted;
}

void rehearse_after_plan(const struct check *before, struct findings *left)
{
    withdraw_impossible(before->model, left);
    withdraw_refused(left, left, before->model->arena);
    withdraw_harmful_offers(before, left);
}
