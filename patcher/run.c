#include "patcher/run.h"

#include "patcher/apply/deliver.h"
#include "patcher/apply/inner_journals.h"
#include "patcher/base/path.h"
#include "patcher/base/scratch_folder.h"
#include "patcher/base/text.h"
#include "patcher/bundle/proof.h"
#include "patcher/check/tag_fit.h"
#include "patcher/plan/planner.h"
#include "patcher/plan/rehearsal.h"
#include "patcher/resolve/model_start.h"
#include "patcher/world/described_host.h"
#include "patcher/world/inventory.h"

enum { MOST_TRIALS = 4 };

/* The work on one world. */
struct job {
    struct run *run;
    const struct workers *workers;
    struct outcome *outcomes; /* those that the world judges are among them */
    size_t outcome_count;
    struct model model;
    struct check check;
    struct findings findings; /* after the plan */
    struct products products;
    struct bundle *bundle;        /* with --bundle */
    struct real_loads real_loads; /* and with --import */
};

static bool check(struct job *job, struct error *err)
{
    check_release(&job->check);
    check_run(&job->check, &job->model);
    return check_is_complete(&job->check, err);
}

static bool note_refusals(struct job *job)
{
    struct arena *arena = job->model.arena;
    size_t count = job->model.refusals.count;
    LIST_EACH (product, &job->products)
        if (product->refusal)
            id_map_put(arena, &job->model.refusals, ID(product->file),
                       arena_string(arena, product->refusal));
    return job->model.refusals.count > count;
}

static void warn(struct job *job, struct finding finding)
{
    settings_report(job->model.settings, &job->findings, finding, job->model.arena);
}

static bool bundle(struct job *job, struct error *err)
{
    if (!job->model.settings->bundling.is_on)
        return true;
    struct run *run = job->run;
    if (!run->machine)
        run->machine =
            build_machine_start(&REAL_DISK, &run->request.settings.bundling, &run->arena);
    struct bundle_request request = {&run->request.settings, run->machine, job->workers,
                                     &job->real_loads};
    job->bundle = ARENA_NEW(job->model.arena, struct bundle);
    return bundle_plan(&job->model, &request, job->bundle, &job->findings, err);
}

/* When the editor refuses a file, the plan is made again without it. */
static bool plan(struct job *job, struct error *err)
{
    do {
        products_release(&job->products);
        view_truncate(&job->model.view, 0);
        job->findings = (struct findings){0};
        if (!bundle(job, err) || !check(job, err) || !planner_run(&job->check, &job->findings, err)
            || !products_make(&job->products, &job->model.view,
                              job->run->outcomes.count > 1 ? &job->run->patches : NULL,
                              job->workers, err))
            return false;
    } while (note_refusals(job));
    if (job->model.settings->add_requirements)
        bundle_add_requirements(&job->model, &job->findings);
    rehearse_after_plan(&job->check, &job->findings);

    LIST_EACH (product, &job->products) {
        struct finding finding = {.kind = FINDING_FRAGILE_EDIT, .target = product->file->target};
        if (product->fragile) {
            finding_add_file(&finding, product->file, job->model.arena);
            warn(job, finding);
        }
    }
    return true;
}

/* Imports the wheel as it was built, or else as the plan has it. That one is not compressed. */
static bool try_imports(struct job *job, bool is_planned, struct trial *trial, struct error *err)
{
    const struct request *request = &job->run->request;
    const struct world *world = job->model.world;
    struct trial_request wanted = {.world = world,
                                   .python = request->python,
                                   .imports = request->imports.items,
                                   .import_count = request->imports.count,
                                   .imports_all = request->imports_all,
                                   .timeout = request->timeout,
                                   .workers = job->workers};
    struct delivery delivery = {.compression_level = &(int){0}, .workers = job->workers};
    struct scratch_folder folder;
    struct wheel planned = {0};
    bool changed;
    bool ok = scratch_folder_open(&folder, world->arena, err);
    if (ok && is_planned) {
        const char *path = path_join(world->arena, folder.path, path_name(world->wheel->path));
        ok = deliver_wheel(&delivery, &job->products, path, &changed, err)
          && wheel_open(&planned, path, err);
    }
    ok = ok
      && trial_run(trial, &wanted, is_planned ? &planned : &world->wheel->wheel,
                   path_join(world->arena, folder.path, "env"), err);
    wheel_release(&planned);
    scratch_folder_close(&folder);
    return ok || error_prefix(err, "--import");
}

/* The result may get further than the wheel as it was built, and open more. A wheel that already
 * has an error is not imported again. */
static bool plan_with_imports(struct job *job, struct error *err)
{
    const struct world *world = job->model.world;
    struct trial input;
    struct trial result;
    if (!trial_check_python(world, job->run->request.settings.bundling.python_folder, err)
        || !try_imports(job, false, &input, err))
        return false;
    real_loads_add(&job->real_loads, &input, &job->model);
    unsigned trials = 0;
    do {
        if (!plan(job, err))
            return false;
        if (findings_fail(&job->findings, false))
            return true;
        if (!try_imports(job, true, &result, err))
            return false;
    } while (++trials < MOST_TRIALS && real_loads_add(&job->real_loads, &result, &job->model));
    proof_report(&job->model, job->bundle, &input, &result, &job->findings);
    job->outcomes->observations = result.observations;
    return true;
}

static bool editor_accepts_plan(void *context)
{
    struct job *job = context;
    struct error ignored;
    bool is_made = products_make(&job->products, &job->model.view, NULL, job->workers, &ignored);
    bool has_refusal = is_made && note_refusals(job);
    products_release(&job->products);
    return !has_refusal;
}

/* A check promises no repair that the editor would refuse. */
static bool rehearse(struct job *job, struct error *err)
{
    while (!rehearse_check(&job->check, editor_accepts_plan, job))
        if (!check(job, err))
            return false;
    return true;
}

static struct delivery delivery_of(const struct job *job)
{
    const struct request *request = &job->run->request;
    return (struct delivery){.dry_run = request->dry_run,
                             .force = request->settings.force,
                             .build_tag = request->build_tag,
                             .timestamp = request->timestamp,
                             .compression_level = request->compression_level,
                             .packed = job->run->outcomes.count > 1 ? &job->run->packed : NULL,
                             .workers = job->workers};
}

/* A release is all or nothing, so every finding is made before the wheel is written. */
static bool hand_over_wheel(struct job *job, struct outcome *outcome, bool *changed,
                            struct error *err)
{
    struct delivery delivery = delivery_of(job);
    struct destinations *destinations = &job->run->destinations;
    if (!deliver_wheel(&delivery, &job->products, NULL, changed, err))
        return false;
    struct finding finding = {.kind = FINDING_SIGNATURE_DROPPED, .target = outcome->target};
    finding_add_names(&finding, &outcome->target->wheel.signatures, job->model.arena);
    if (*changed && finding.subjects.count)
        warn(job, finding);
    if (job->bundle && findings_fail(&job->findings, job->run->request.strict)) {
        outcome->status = STATUS_WITHHELD;
        outcome->output = NULL;
    }
    if (!outcome->output)
        return true;

    const struct strings *tags = &job->model.view.index.new_tags;
    if (tags->count
        && !destinations_retag(destinations, outcome->target, tags, &outcome->output, err))
        return false;
    if (!delivery.dry_run)
        destinations_sweep(destinations);
    return deliver_wheel(&delivery, &job->products, outcome->output, changed, err);
}

static void deliver(struct job *job, struct outcome *outcome)
{
    struct arena *arena = job->model.arena;
    struct delivery delivery = delivery_of(job);
    struct error err;
    bool changed = false;
    bool ok = outcome->target->root
                ? deliver_in_place(&delivery, outcome->target, &job->products, &changed, &err)
                : hand_over_wheel(job, outcome, &changed, &err);
    outcome->bundle = job->bundle;
    if (ok && changed)
        outcome_take_changes(outcome, &job->products);
    if (ok && changed && outcome->status != STATUS_WITHHELD)
        outcome->status = delivery.dry_run ? STATUS_WOULD_REPAIR : STATUS_REPAIRED;
    outcome_take_findings(outcome, ok ? &job->findings : &job->check.findings, arena);
    if (!ok)
        outcome_fail(outcome, err.message, arena);
}

static void work_on(struct job *job, const struct world *world)
{
    const struct request *request = &job->run->request;
    struct arena *arena = world->arena;
    model_start(&job->model, world, &request->settings, &job->run->callers);
    if (world->host) {
        job->model.traces = job->run->traces;
        job->model.observations = job->run->observations;
    }
    struct error err;
    bool repairing = request->command == COMMAND_REPAIR || request->settings.bundling.is_on;
    bool ok = world->wheel && request_imports(request) ? plan_with_imports(job, &err)
            : repairing                                ? plan(job, &err)
                                                       : check(job, &err);
    if (ok && !repairing)
        ok = rehearse(job, &err);

    for (struct outcome *outcome = job->outcomes; outcome < job->outcomes + job->outcome_count;
         outcome++) {
        if (outcome->status == STATUS_FAILED || !world->operations->judges(world, outcome->target))
            continue;
        if (ok && world->wheel && (!repairing || job->bundle))
            outcome->best_tag = tag_earned(&job->model);
        if (ok && world->wheel && request->command == COMMAND_CHECK)
            outcome->gpu = gpu_summary_of(&job->check);
        if (ok && request->tree)
            outcome_take_tree(outcome, &job->check);
        /* A wheel's world has one outcome, and the writer can use the memory. */
        if (world->wheel)
            model_release(&job->model);
        if (!ok)
            outcome_fail(outcome, arena_printf(arena, "%s: %s", outcome->target->path, err.message),
                         arena);
        else if (repairing)
            deliver(job, outcome);
        else
            outcome_take_findings(outcome, &job->check.findings, arena);
    }
    products_release(&job->products);
    check_release(&job->check);
    model_release(&job->model);
}

/* The repair of one package changes its RECORD, which lies beside it. */
static const char *folder_to_lock(const struct target *target)
{
    return target->type != TARGET_SITE && target->site ? target->site : target->root;
}

/* The locks come before the inventory, so that what is planned is what is there. */
static struct folder_lock *lock_and_recover(struct run *run, const struct workers *workers)
{
    const struct request *request = &run->request;
    struct folder_lock *locks = arena_alloc(&run->arena, run->outcomes.count, sizeof *locks);
    struct map locked = {0};
    for (size_t i = 0;
         request->command == COMMAND_REPAIR && !request->dry_run && i < run->outcomes.count; i++) {
        struct target *target = run->outcomes.items[i].target;
        if (!target->root || (target_needs_force(target) && !request->settings.force))
            continue;
        const char *folder = folder_to_lock(target);
        struct error err;
        if ((!map_get(&locked, folder) && !folder_lock_take(&locks[i], folder, &err))
            || !in_place_recover(target->root, workers, &err))
            target->failure = arena_string(&run->arena, err.message);
        if (locks[i].held)
            map_add(&run->arena, &locked, folder);
    }
    return locks;
}

/* Without what is to be installed alongside, or the rest of its environment, a plan could be wrong.
 */
static void fail_affected_outcomes(struct run *run)
{
    const char *of_context = NULL;
    struct map by_environment = {0};
    LIST_EACH (target, &run->targets) {
        const char *failure = (*target)->failure;
        of_context = !of_context && (*target)->context_only ? failure : of_context;
        if (failure && !map_get(&by_environment, (*target)->environment))
            map_put(&run->arena, &by_environment, (*target)->environment, failure);
    }
    LIST_EACH (outcome, &run->outcomes) {
        const struct target *target = outcome->target;
        const char *failure =
            target->failure ? target->failure : map_get(&by_environment, target->environment);
        if (failure || of_context)
            outcome_fail(outcome, failure ? failure : of_context, &run->arena);
    }
}

void run_read(struct run *run, const struct workers *workers)
{
    run->locks = lock_and_recover(run, workers);
    inventory_load(&run->targets, workers, &run->arena);
    fail_affected_outcomes(run);
    const struct strings *pythons = &run->request.settings.python_folders;
    if (run->described)
        host_describe(&run->host, run->described, pythons->count ? pythons->items[0] : NULL,
                      &run->targets, &run->arena);
}

void run_work(struct run *run, const struct workers *workers)
{
    run->callers = (struct callers){.catalog = &run->catalog, .arena = &run->arena};
    callers_recognise(&run->callers, &run->targets, workers);
    atlas_start(&run->atlas, &run->targets, &run->arena);

    bool any_installed = false;
    LIST_EACH (outcome, &run->outcomes)
        any_installed |= outcome->status != STATUS_FAILED && outcome->target->root;
    /* This comes first, since the repair of a wheel can replace its input. */
    if (any_installed) {
        if (!run->described)
            host_read(&run->host, &REAL_DISK, &run->arena);
        work_on(&(struct job){.run = run,
                              .workers = workers,
                              .outcomes = run->outcomes.items,
                              .outcome_count = run->outcomes.count},
                world_of_installed(&run->atlas, &run->host));
    }
    LIST_EACH (outcome, &run->outcomes)
        if (outcome->status != STATUS_FAILED && !outcome->target->root)
            work_on(
                &(struct job){
                    .run = run, .workers = workers, .outcomes = outcome, .outcome_count = 1},
                world_of_wheel(&run->atlas, outcome->target,
                               &run->request.settings.python_folders));
}

void run_unlock(struct run *run)
{
    for (size_t i = 0; i < run->outcomes.count; i++)
        folder_lock_release(&run->locks[i]);
}

void run_undo(struct run *run, struct outcome *outcome, const struct workers *workers)
{
    const struct target *target = outcome->target;
    bool dry_run = run->request.dry_run;
    struct folder_lock lock = {0};
    struct error err;
    bool ok = deliver_may_undo(target, run->request.settings.force, &err)
           && (dry_run || folder_lock_take(&lock, folder_to_lock(target), &err));
    struct strings folders = journalled_folders_of(target, &run->arena);
    for (size_t i = 0; ok && i < folders.count; i++) {
        struct undo_outcome undone;
        ok = in_place_undo(folders.items[i], dry_run, workers, &undone, &run->arena, &err);
        outcome_take_undo(outcome, &undone, &run->request.settings, &run->arena);
    }
    if (!ok)
        outcome_fail(outcome, err.message, &run->arena);
    else if (outcome->changes.count)
        outcome->status = dry_run ? STATUS_WOULD_RESTORE : STATUS_RESTORED;
    folder_lock_release(&lock);
}

void run_forget(struct run *run)
{
    LIST_EACH (target, &run->targets)
        LIST_PUSH(&run->arena, &run->earlier_targets, *target);
    run->targets = (struct targets){0};
    run->outcomes = (struct outcomes){0};
}

void run_release(struct run *run)
{
    shared_patches_release(&run->patches);
    packed_files_release(&run->packed);
    inventory_release(&run->targets);
    inventory_release(&run->earlier_targets);
    arena_release(&run->arena);
    *run = (struct run){0};
}
