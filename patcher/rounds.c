#include "patcher/rounds.h"

#include "patcher/apply/strip.h"
#include "patcher/base/text.h"
#include "patcher/import/public_names.h"
#include "patcher/preparation.h"

enum { MOST_REPAIRS = 16 };

/* What the last round that changed something began with. */
struct last_repair {
    const struct observations *observations;
    struct outcomes outcomes; /* of the rounds before it */
    struct map marks;         /* from a target's root to the length of its journal */
};

static void add_observation(struct observations *all, struct run *run, const struct target *target,
                            struct strings names)
{
    struct observation *observation = ARENA_NEW(&run->arena, struct observation);
    /* What --python names may be a wrapper, which the import has to go through too. */
    const char *python = run->request.python ? run->request.python : target->interpreter;
    *observation = (struct observation){
        .python = python, .names = names, .timeout = run->request.timeout, .target = target};
    /* A folder of no environment, as `pip install --target` makes, is not on sys.path by itself. */
    LIST_EACH (other, &run->targets)
        if ((*other)->root && !(*other)->site && !(*other)->is_extension
            && (*other)->type != TARGET_FILE && !(*other)->venv
            && text_equal((*other)->interpreter, target->interpreter))
            LIST_PUSH(&run->arena, &observation->folders, (*other)->root);
    LIST_PUSH(&run->arena, all, observation);
}

static bool run_imports(struct run *run, const struct workers *workers, struct error *err)
{
    const struct request *request = &run->request;
    struct observations *all = ARENA_NEW(&run->arena, struct observations);
    all->is_all_that_counts = !request->imports_all;
    struct map interpreters = {0};
    LIST_EACH (outcome, &run->outcomes) {
        const struct target *target = outcome->target;
        if (outcome->status == STATUS_FAILED || !target->interpreter || !target->root
            || !map_add(&run->arena, &interpreters, target->interpreter))
            continue;
        size_t first = all->count;
        LIST_EACH (names, &request->imports)
            add_observation(all, run, target, *names);
        struct strings names = request->imports_all
                                 ? public_names_around(target, &run->targets, &run->arena)
                                 : (struct strings){0};
        LIST_EACH (name, &names)
            add_observation(all, run, target, (struct strings){name, 1, 1});
        for (size_t i = first; i < all->count; i++)
            LIST_PUSH(&run->arena, &outcome->observations, all->items[i]);
    }
    run->observations = all;
    LIST_EACH (observation, all)
        LIST_PUSH(&run->arena, &run->traces, &(*observation)->trace);
    return !all->count || observations_run(all, workers, &run->arena, err)
        || error_prefix(err, "--import");
}

static bool watch(struct run *run, const struct workers *workers, struct error *err)
{
    run->traces = (struct traces){0};
    if (run->request.trace) {
        struct trace *trace = ARENA_NEW(&run->arena, struct trace);
        LIST_PUSH(&run->arena, &run->traces, trace);
        if (!trace_run(trace, run->request.trace, &run->arena, err))
            return error_prefix(err, "--trace");
    }
    return !request_imports(&run->request) || run_imports(run, workers, err);
}

/* An import that worked before, and fails now; or NULL. Both lists are for the same names. */
static const struct observed_import *find_regression(const struct observations *before,
                                                     const struct observations *now)
{
    for (size_t i = 0; before && i < MIN_OF(before->count, now->count); i++) {
        const struct observed_import *failure = observation_failure(now->items[i]);
        LIST_EACH (import, &before->items[i]->imports)
            if (failure && import->status == IMPORT_OK && text_equal(import->name, failure->name))
                return failure;
    }
    return NULL;
}

static void mark_journals(struct run *run, struct map *marks)
{
    LIST_EACH (outcome, &run->outcomes)
        if (outcome->target->root)
            *(size_t *)map_ensure(&run->arena, marks, outcome->target->root, sizeof(size_t)) =
                in_place_mark(outcome->target->root);
}

static bool take_back(struct run *run, const struct map *marks, const struct workers *workers,
                      struct error *err)
{
    LIST_EACH (outcome, &run->outcomes) {
        const size_t *mark = outcome->target->root ? map_get(marks, outcome->target->root) : NULL;
        if (mark && !in_place_take_back(outcome->target->root, *mark, workers, err))
            return false;
    }
    return true;
}

static bool has_changed_something(const struct run *run)
{
    bool changed = false;
    LIST_EACH (outcome, &run->outcomes) {
        if (outcome->status == STATUS_FAILED)
            return false;
        changed |= outcome->status == STATUS_REPAIRED && outcome->target->root;
    }
    return changed;
}

static void work_in_rounds(struct run *run, const struct workers *workers)
{
    enum command command = run->request.command;
    bool repeats = run->request.trace || request_imports(&run->request);
    const struct observed_import *harmed = NULL;
    struct last_repair last = {0};
    struct outcomes earlier = {0};
    struct error err;
    bool ok = true;
    for (unsigned round = 1; ok; round++) {
        run_read(run, workers);
        ok = watch(run, workers, &err);
        bool is_taken_back =
            ok && !harmed && (harmed = find_regression(last.observations, run->observations));
        if (is_taken_back) {
            ok = take_back(run, &last.marks, workers, &err);
            earlier = last.outcomes;
        } else if (ok) {
            last = (struct last_repair){.observations = run->observations, .outcomes = earlier};
            if (run->observations)
                mark_journals(run, &last.marks);
            run_work(run, workers);
            bool goes_on = repeats && has_changed_something(run);
            outcomes_continue(&run->outcomes, &earlier, &run->arena);
            if (!goes_on) {
                run_unlock(run);
                break;
            }
            earlier = run->outcomes;
        }
        run_unlock(run);
        run->request.command = harmed || round >= MOST_REPAIRS ? COMMAND_CHECK : command;
        ok = ok && run_prepare_again(run, &err);
    }
    run->request.command = command;
    if (!ok && earlier.count)
        run->outcomes = earlier;
    for (size_t i = 0; !ok && i < run->outcomes.count; i++)
        outcome_fail(&run->outcomes.items[i], err.message, &run->arena);
    if (ok && harmed)
        LIST_EACH (outcome, &run->outcomes)
            outcome_tell_taken_back(outcome, outcome == run->outcomes.items ? harmed : NULL,
                                    &run->request.settings, &run->arena);
}

/* Nobody named these, so they are left out when there is nothing to tell. */
static void drop_idle_extensions(struct run *run)
{
    size_t kept = 0;
    LIST_EACH (outcome, &run->outcomes) {
        const struct target *target = outcome->target;
        if (!target->is_extension || outcome->findings.count || outcome->tree.count
            || outcome->status != STATUS_UNCHANGED)
            run->outcomes.items[kept++] = *outcome;
    }
    run->outcomes.count = kept;
}

void rounds_carry_out(struct run *run, const struct workers *workers)
{
    if (run->request.settings.bundling.strips)
        strip_sweep();
    if (run->request.command == COMMAND_UNDO)
        LIST_EACH (outcome, &run->outcomes)
            run_undo(run, outcome, workers);
    else
        work_in_rounds(run, workers);
    drop_idle_extensions(run);
    struct outcome *first = run->outcomes.items;
    if (run->outcomes.count && first->status != STATUS_FAILED
        && run->request.command != COMMAND_UNDO)
        settings_report_idle(&run->request.settings, first->target, &first->findings, &run->arena);
}
