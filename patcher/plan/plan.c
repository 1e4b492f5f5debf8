#include "patcher/plan/plan.h"

#include "patcher/diagnosis/advice.h"
#include "patcher/diagnosis/purelib.h"
#include "patcher/plan/edits.h"
#include "patcher/plan/harm.h"
#include "patcher/plan/requests.h"

struct planner {
    struct loader *loader;
    struct scene *scene;
    const struct rules *rules;
    const struct diagnosis *baseline; /* of the scene before the attempt */
    struct diagnosis own_baseline;    /* once `baseline` is not the caller's */
    struct diagnosis latest;          /* of the scene as it is, once that differs */
    bool has_latest;
    struct findings met;      /* in any diagnosis of this attempt */
    struct findings settled;  /* those met in the attempts that were kept */
    struct findings refusals; /* of the edits that did harm */
    struct findings comments; /* on the plan itself */

    bool *frozen; /* by object index: its edit did harm */
};

static const struct diagnosis *current(const struct planner *self)
{
    return self->has_latest ? &self->latest : self->baseline;
}

static void add_all(struct findings *to, const struct findings *from, struct arena *arena)
{
    LIST_EACH (finding, from)
        findings_add(to, *finding, arena);
}

static void diagnose_again(struct planner *self)
{
    diagnosis_release(&self->latest);
    diagnosis_run(&self->latest, self->loader, self->rules);
    self->has_latest = true;
    /* That a new entry lacks its twins for a while is nothing that was wrong with the wheel. */
    LIST_EACH (finding, &self->latest.findings)
        if ((*finding)->code != CODE_SPLIT_LAYOUT)
            findings_add(&self->met, *finding, self->scene->arena);
}

static bool apply_remedies(struct planner *self, bool from_entry_point)
{
    bool changed = false;
    LIST_EACH (remedy, &current(self)->remedies)
        if (remedy->from_entry_point == from_entry_point
            && !self->frozen[object_real(remedy->file)->index])
            changed |= edit_apply_remedy(self->loader, self->rules, remedy);

    return changed;
}

/* A cure can bring new libraries within reach, with troubles of their own. Entry points go first:
 * a library that fails alone may load well once they reach it. Every round adds an entry, an alias
 * or a tag that was not there, so the rounds end. */
static bool attempt(struct planner *self)
{
    bool changed = false;
    while (apply_remedies(self, true) || apply_remedies(self, false)) {
        diagnose_again(self);
        changed = true;
    }
    if (self->scene->wheel && edit_add_twins(self->loader, self->rules)) {
        diagnose_again(self);
        changed = true;
    }
    return changed;
}

static void comment(struct planner *self, struct finding finding)
{
    rules_report(self->rules, &self->comments, finding, self->scene->arena);
}

static void freeze(struct planner *self, const struct harm *harm)
{
    struct scene *scene = self->scene;
    self->frozen[harm->culprit->index] = true;
    struct finding finding = {
        .code = CODE_UNSAFE_REPAIR,
        .severity = SEVERITY_WARNING,
        .target = harm->culprit->binary->target,
        .library = harm->name,
        .cause = "left unrepaired, since a new entry would change which file this name loads",
        .found = arena_printf(scene->arena, "%s now; %s after a repair",
                              advice_place(scene, harm->before),
                              harm->after ? advice_place(scene, harm->after) : "nothing"),
        .fix = "if that is what you want, ask for the entry with --add-path"};
    LIST_PUSH(scene->arena, &finding.files, harm->culprit->binary->name);
    rules_report(self->rules, &self->refusals, finding, scene->arena);
}

static bool attempt_without_harm(struct planner *self, struct error *err)
{
    struct scene *scene = self->scene;
    size_t count = scene->objects.count;
    self->frozen = arena_alloc(scene->arena, count, sizeof *self->frozen);
    struct linkage *snapshot = arena_alloc(scene->arena, count, sizeof *snapshot);
    for (size_t i = 0; i < count; i++)
        snapshot[i] = scene->objects.items[i]->linkage;

    struct harm harm;
    while (attempt(self) && harm_find(&harm, self->baseline, self->loader)) {
        if (!harm.culprit || harm.culprit->index >= count || self->frozen[harm.culprit->index])
            return error_set(err, "a repair would change which %s is loaded for %s", harm.name,
                             harm.victim->binary->name);
        freeze(self, &harm);
        scene_truncate(scene, count);
        for (size_t i = 0; i < count; i++)
            scene->objects.items[i]->linkage = snapshot[i];
        self->has_latest = false;
        self->met = (struct findings){0};
    }
    return true;
}

static void start_from_here(struct planner *self)
{
    diagnosis_release(&self->own_baseline);
    diagnosis_run(&self->own_baseline, self->loader, self->rules);
    self->baseline = &self->own_baseline;
    self->has_latest = false;
}

/* An edit may have been harmful only while the others were missing. Trying it again now leaves
 * nothing for a second run to do. */
static bool repair_without_harm(struct planner *self, struct error *err)
{
    for (;;) {
        self->refusals = (struct findings){0};
        if (!attempt_without_harm(self, err))
            return false;
        add_all(&self->settled, &self->met, self->scene->arena);
        if (!self->has_latest || self->refusals.count == 0)
            return true;
        start_from_here(self);
    }
}

static bool move_to_platlib(struct planner *self)
{
    struct scene *scene = self->scene;

    if (self->rules->keep_purelib || purelib_judge(self->loader) != PURELIB_SHOULD_MOVE)
        return false;
    edit_make_platlib(scene);
    const char *shared = purelib_shared_package(self->loader);
    if (shared)
        comment(self,
                (struct finding){
                    .code = CODE_SHARED_PACKAGE,
                    .severity = SEVERITY_WARNING,
                    .target = scene->wheel,
                    .cause = arena_printf(scene->arena,
                                          "%s/ moves to platlib, where it can hide the part that "
                                          "other wheels leave in purelib",
                                          shared),
                    .fix = arena_printf(scene->arena,
                                        "repair every wheel that installs into %s/, and any "
                                        "purelib wheel that points at them; or pass --keep-purelib",
                                        shared)});
    return true;
}

static void comment_on_twins(struct planner *self)
{
    const struct scene *scene = self->scene;
    if (scene->python_folders.count < 2)
        return;
    LIST_EACH (object, &scene->objects) {
        LIST_EACH (entry, &(*object)->linkage.entries) {
            if (strstr(*entry, scene->python_folders.items[1])
                && !strings_contain(&(*object)->original.entries, *entry)) {
                comment(self,
                        (struct finding){
                            .code = CODE_SEVERAL_PYTHONS,
                            .target = scene->wheel,
                            .cause = "the new entries name several Python versions, so a split "
                                     "prefix that holds more than one can mix their libraries",
                            .fix = "name the version that you install to with --python-version"});
                return;
            }
        }
    }
}

static void collect_findings(struct planner *self, const struct diagnosis *before,
                             struct findings *findings)
{
    struct arena *arena = self->scene->arena;
    add_all(findings, &current(self)->findings, arena);
    struct findings earlier = {0};
    add_all(&earlier, &before->findings, arena);
    add_all(&earlier, &self->settled, arena);
    LIST_EACH (item, &earlier) {
        struct finding cured = **item;
        const struct finding *left = findings_find(&current(self)->findings, &cured);
        if (left)
            cured.files = strings_without(arena, &cured.files, &left->files);
        cured.fixed = true;
        if (cured.severity != SEVERITY_NOTE && (!left || cured.files.count))
            findings_add(findings, &cured, arena);
    }
    add_all(findings, &self->refusals, arena);
    add_all(findings, &self->comments, arena);
}

bool plan_make(struct loader *loader, const struct rules *rules, const struct diagnosis *before,
               struct findings *findings, struct error *err)
{
    struct planner self = {
        .loader = loader, .scene = loader->scene, .rules = rules, .baseline = before};
    bool changed = self.scene->wheel && move_to_platlib(&self);
    changed |= requests_apply(loader, rules, &self.comments);
    if (changed)
        start_from_here(&self);
    bool ok = repair_without_harm(&self, err) && diagnosis_is_complete(current(&self), err);
    if (ok) {
        edit_forget_reorderings(self.scene);
        comment_on_twins(&self);
        collect_findings(&self, before, findings);
    }
    diagnosis_release(&self.latest);
    diagnosis_release(&self.own_baseline);
    return ok;
}
