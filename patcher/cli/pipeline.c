#include "patcher/cli/pipeline.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/inventory/classify.h"
#include "patcher/inventory/inventory.h"
#include "patcher/loader/callers.h"
#include "patcher/plan/plan.h"

/* The work on one scene: a wheel's, or the host's with every installed target. */
struct job {
    const struct pipeline *pipeline;
    struct target *wheel; /* NULL for the host's */
    struct host host;
    struct scene scene;
    struct loader loader;
    struct diagnosis diagnosis;
    struct findings findings;
    struct products products;
};

static bool concerns(const struct job *job, const struct outcome *outcome)
{
    if (outcome->status == STATUS_FAILED)
        return false;
    return job->wheel ? outcome->target == job->wheel : outcome->target->type != TARGET_WHEEL;
}

static bool diagnose(struct job *job, struct error *err)
{
    const struct pipeline *pipeline = job->pipeline;
    const struct rules *rules = &pipeline->options->rules;
    if (job->wheel)
        scene_of_wheel(&job->scene, job->wheel, pipeline->targets, &rules->python_folders,
                       pipeline->arena);
    else
        scene_of_host(&job->scene, pipeline->targets, pipeline->arena);
    job->loader = (struct loader){
        .scene = &job->scene, .catalog = pipeline->catalog, .host = job->wheel ? NULL : &job->host};
    diagnosis_release(&job->diagnosis);
    diagnosis_run(&job->diagnosis, &job->loader, rules);
    return diagnosis_is_complete(&job->diagnosis, err);
}

static bool note_refusals(struct job *job)
{
    bool any = false;
    LIST_EACH (product, &job->products) {
        if (product->refusal) {
            product->object->binary->uneditable =
                arena_string(job->pipeline->arena, product->refusal);
            any = true;
        }
    }
    return any;
}

/* When the editor refuses a file, the plan is made again without it. */
static bool prepare_repair(struct job *job, struct error *err)
{
    const struct rules *rules = &job->pipeline->options->rules;
    do {
        products_release(&job->products);
        job->findings = (struct findings){0};
        if (!diagnose(job, err)
            || !plan_make(&job->loader, rules, &job->diagnosis, &job->findings, err)
            || !products_make(&job->products, &job->scene, job->pipeline->delivery.workers, err))
            return false;
    } while (note_refusals(job));
    return true;
}

static void warn_of_side_effects(struct job *job)
{
    struct arena *arena = job->pipeline->arena;
    const struct rules *rules = &job->pipeline->options->rules;
    LIST_EACH (product, &job->products) {
        struct binary *binary = product->object->binary;
        if (product->fragile)
            rules_report(
                rules, &job->findings,
                (struct finding){
                    .code = CODE_FRAGILE_EDIT,
                    .severity = SEVERITY_WARNING,
                    .target = binary->target,
                    .files = {&binary->name, 1, 1},
                    .cause = "its program headers had to move, so stripping it now may break it",
                    .fix = "strip before the repair, not after"},
                arena);
    }
}

static void warn_of_signatures(struct job *job)
{
    if (job->wheel && job->wheel->wheel.signatures.count)
        rules_report(&job->pipeline->options->rules, &job->findings,
                     (struct finding){
                         .code = CODE_SIGNATURE_DROPPED,
                         .severity = SEVERITY_WARNING,
                         .target = job->wheel,
                         .files = job->wheel->wheel.signatures,
                         .cause = "the signature is left out, since it cannot match the new RECORD",
                         .fix = "sign the repaired wheel"},
                     job->pipeline->arena);
}

/* A clean report on the wrong thing would pass for an all-clear. */
static void warn_of_doubtful_target(const struct pipeline *pipeline, struct outcome *outcome)
{
    const struct target *target = outcome->target;
    struct finding finding = {
        .code = CODE_DOUBTFUL_TARGET, .severity = SEVERITY_WARNING, .target = target};
    const char *version = text_after(path_name(target->path), "python");
    const char *inner = target_inner_environment(target, pipeline->arena);
    if (inner) {
        finding.cause = "the folder holds an environment, whose files were judged as loose ones";
        finding.fix = arena_printf(pipeline->arena, "name %s instead", inner);
    } else if (target->type == TARGET_FOLDER && target->binaries.count == 0) {
        finding.cause = "the folder has no wheel, no site folder and no ELF file of its own";
        finding.fix = "check the path";
    } else if (target->type == TARGET_FILE && version && (!*version || text_is_digit(*version))) {
        finding.cause = "only the interpreter itself was looked at, not its packages";
        finding.fix = "name it with --python";
    }
    if (finding.cause)
        rules_report(&pipeline->options->rules, &outcome->findings, finding, pipeline->arena);
}

static void deliver(struct job *job, struct outcome *outcome)
{
    const struct pipeline *pipeline = job->pipeline;
    const struct delivery *delivery = &pipeline->delivery;
    struct error err;
    bool changed = false;
    bool ok =
        job->wheel
            ? deliver_wheel(delivery, &job->scene, &job->products, outcome->output, &changed, &err)
            : deliver_in_place(delivery, outcome->target, &job->products, &changed, &err);
    if (ok && changed) {
        outcome->status = delivery->dry_run ? STATUS_WOULD_REPAIR : STATUS_REPAIRED;
        outcome_take_changes(outcome, &job->scene, &job->products);
        warn_of_signatures(job);
    }
    outcome_take_findings(outcome, ok ? &job->findings : &job->diagnosis.findings, pipeline->arena);
    if (!ok)
        outcome_fail(outcome, err.message, pipeline->arena);
}

static void run_job(const struct pipeline *pipeline, struct target *wheel)
{
    struct arena *arena = pipeline->arena;
    struct job job = {.pipeline = pipeline, .wheel = wheel};
    if (!wheel)
        host_read(&job.host, arena);
    struct error err;
    bool repairing = pipeline->options->command == COMMAND_REPAIR;
    bool ok = repairing ? prepare_repair(&job, &err) : diagnose(&job, &err);
    warn_of_side_effects(&job);
    LIST_EACH (outcome, pipeline->outcomes) {
        if (!concerns(&job, outcome))
            continue;
        warn_of_doubtful_target(pipeline, outcome);
        if (!ok)
            outcome_fail(outcome, arena_printf(arena, "%s: %s", outcome->target->path, err.message),
                         arena);
        else if (repairing)
            deliver(&job, outcome);
        else
            outcome_take_findings(outcome, &job.diagnosis.findings, arena);
        if (ok && pipeline->options->tree)
            outcome_take_tree(outcome, &job.diagnosis);
    }
    products_release(&job.products);
    diagnosis_release(&job.diagnosis);
}

static bool is_locked_already(const struct outcomes *outcomes, const struct folder_lock *locks,
                              const char *root)
{
    for (size_t i = 0; i < outcomes->count; i++)
        if (locks[i].held && text_equal(outcomes->items[i].target->root, root))
            return true;
    return false;
}

/* The locks come before the inventory, so that what is planned is what is there. */
static struct folder_lock *lock_and_recover(const struct pipeline *pipeline)
{
    const struct outcomes *outcomes = pipeline->outcomes;
    const struct delivery *delivery = &pipeline->delivery;
    struct folder_lock *locks = arena_alloc(pipeline->arena, outcomes->count, sizeof *locks);
    if (pipeline->options->command != COMMAND_REPAIR || delivery->dry_run)
        return locks;
    for (size_t i = 0; i < outcomes->count; i++) {
        struct target *target = outcomes->items[i].target;
        if (!target->root || (target_needs_force(target) && !delivery->force)
            || is_locked_already(outcomes, locks, target->root))
            continue;
        struct error err;
        if (!folder_lock_take(&locks[i], target->root, &err)
            || !in_place_recover(target->root, delivery->workers, &err))
            target->failure = arena_string(pipeline->arena, err.message);
    }
    return locks;
}

/* Without what is to be installed alongside, or the rest of its environment, a plan could be wrong.
 */
static const char *failure_affecting(const struct target *target, const struct targets *targets)
{
    LIST_EACH (other, targets)
        if (!target->failure && (*other)->failure
            && ((*other)->context_only || text_equal((*other)->environment, target->environment)))
            return (*other)->failure;
    return target->failure;
}

void pipeline_check_or_repair(const struct pipeline *pipeline)
{
    const struct workers *workers = pipeline->delivery.workers;
    struct folder_lock *locks = lock_and_recover(pipeline);
    inventory_load(pipeline->targets, workers, pipeline->arena);
    callers_recognise(pipeline->targets, pipeline->catalog, workers, pipeline->arena);

    bool any_installed = false;
    LIST_EACH (outcome, pipeline->outcomes) {
        struct target *target = outcome->target;
        const char *failure = failure_affecting(target, pipeline->targets);
        if (failure)
            outcome_fail(outcome, failure, pipeline->arena);
        else if (target->type == TARGET_WHEEL)
            run_job(pipeline, target);
        else
            any_installed = true;
    }
    if (any_installed)
        run_job(pipeline, NULL);
    for (size_t i = 0; i < pipeline->outcomes->count; i++)
        folder_lock_release(&locks[i]);
}

void pipeline_undo(const struct pipeline *pipeline)
{
    const struct delivery *delivery = &pipeline->delivery;
    LIST_EACH (outcome, pipeline->outcomes) {
        const char *root = outcome->target->root;
        struct folder_lock lock = {0};
        struct undo_outcome undo = {0};
        struct error err;
        if ((delivery->dry_run || folder_lock_take(&lock, root, &err))
            && in_place_undo(root, delivery->dry_run, delivery->workers, &undo, pipeline->arena,
                             &err)) {
            outcome_take_undo(outcome, &undo, &pipeline->options->rules, pipeline->arena);
            if (outcome->changes.count)
                outcome->status = delivery->dry_run ? STATUS_WOULD_RESTORE : STATUS_RESTORED;
        } else {
            outcome_fail(outcome, err.message, pipeline->arena);
        }
        folder_lock_release(&lock);
    }
}
