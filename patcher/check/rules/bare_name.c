#include "patcher/check/rules/bare_name.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/check/bare_lack.h"
#include "patcher/import/bare_names.h"
#include "patcher/import/graph.h"

static bool any_is_found(struct model *model, const struct target *target,
                         const struct bare_request *request)
{
    LIST_EACH (name, &request->names)
        if (strings_match(&model->settings->excluded, *name)
            || bare_name_is_found(model, target, *name, request->step->kind == STEP_FIND))
            return true;
    return false;
}

/* Packages probe for many libraries, so a request counts only where the import gets to it without a
 * handler, or where the library is installed after all. */
static void inspect_request(struct check *check, const struct distribution *owner,
                            const struct bare_request *request)
{
    struct model *model = check->model;
    const struct source_step *step = request->step;
    const struct file *holder = NULL;
    for (size_t i = 0; step->kind == STEP_LOAD && !holder && i < request->names.count; i++)
        holder = bare_name_holder(model, owner->target, request->names.items[i]);
    bool is_probe = step->deferred || (step->guarded && step->kind == STEP_LOAD);
    if ((is_probe && (!holder || request->has_fallback))
        || any_is_found(model, owner->target, request))
        return;

    const struct import_sequence *top =
        imports_of_top(model, owner->target, owner, request->script);
    /* A real import has shown what it asks for. */
    if (model->observations && !step->deferred)
        return;
    const struct bare_call *call = id_map_get(&top->bare_calls, ID(step));
    size_t position = call && !step->deferred ? call->position : top->count;
    LIST_EACH (name, &request->names)
        if (simulation_preloader_at(&check->roots.simulations, top, position, *name)
            >= PRELOADED_BY_PATH)
            return;
    struct bare_lack lack = {
        .script = file_in_name_only(model, owner, owner->target, request->script, NULL),
        .name = holder ? holder->name : request->names.items[0],
        .route.reach = REACH_OPTIONAL};
    if (step->kind == STEP_FIND)
        lack.name = install_system_name_of(model, lack.name);
    enum likelihood likelihood = call ? call->likelihood : LIKELIHOOD_NONE;
    if (step->is_computed)
        likelihood = MIN_OF(likelihood, LIKELIHOOD_CONDITIONAL);
    /* Under a condition, only a library that systems are known to have is worth a word. */
    if (likelihood == LIKELIHOOD_CERTAIN
        || (likelihood == LIKELIHOOD_CONDITIONAL
            && install_system_package_for(model, lack.script, lack.name).kind))
        lack.route = (struct route){.reach = REACH_REQUIRED, .import = call->import};
    else if (!holder)
        return;
    if (likelihood != LIKELIHOOD_CERTAIN || step->kind == STEP_FIND
        || (holder && imports_are_blind(top, position)))
        lack.cause = CAUSE_UNVERIFIED;
    for (size_t i = 0; lack.route.reach == REACH_REQUIRED && i < position; i++)
        if (top->items[i]->file->owner == owner && top->items[i]->likelihood == LIKELIHOOD_CERTAIN)
            lack.carrier = top->items[i]->file;
    bare_name_report(check, &lack, holder);
}

static void inspect_facts(struct check *check, const struct distribution *owner)
{
    struct model *model = check->model;
    LIST_EACH (fact, &model->package_facts) {
        if (fact->kind != FACT_NEEDS || !owner->info
            || !package_fact_is_about(fact, &owner->metadata)
            || strings_match(&model->settings->excluded, fact->subject)
            || bare_name_is_found(model, owner->target, fact->subject, false))
            continue;
        struct bare_lack lack = {
            .script = file_in_name_only(model, owner, owner->target, owner->info, fact->more),
            .name = fact->subject,
            .route = {.reach = REACH_OPTIONAL, .import = fact->more}};
        bare_name_report(check, &lack, bare_name_holder(model, owner->target, fact->subject));
    }
}

void inspect_bare_names(struct check *check)
{
    const struct world *world = check->model->world;
    if (check->model->observations && check->model->observations->is_all_that_counts)
        return;
    LIST_EACH (target, world->targets) {
        for (size_t i = 0;
             world->operations->judges(world, *target) && i < (*target)->distributions.count; i++) {
            const struct distribution *owner = (*target)->distributions.items[i];
            struct bare_requests requests = bare_requests_of(check->model, owner);
            LIST_EACH (request, &requests)
                inspect_request(check, owner, request);
            inspect_facts(check, owner);
        }
    }
}
