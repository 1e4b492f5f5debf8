/* What stops a load although its libraries are there: symbols, the loader's other refusals, and
 * the order of imports. */
#include "patcher/check/inspection.h"
#include "patcher/check/installs.h"
#include "patcher/check/symbol_cause.h"

static struct inspection inspection_of(struct check *check, const struct trial *trial,
                                       const struct file *file)
{
    return (struct inspection){.check = check, .model = check->model, .trial = trial, .file = file};
}

static const struct blame *blame_for(struct check *check, const struct trial *trial,
                                     const struct unbound *unbound)
{
    struct blame *blame =
        id_map_ensure(&check->arena, &check->blames,
                      ID_PAIR(unbound->requester->file, unbound->items[0]), sizeof *blame);
    if (!blame->symbol) {
        struct files earlier =
            trial->context ? playback_earlier_files(trial->context) : (struct files){0};
        *blame = symbol_blame(check->model, trial->attempt, unbound, &earlier);
    }
    return blame;
}

/* A plug-in may take symbols from whatever opens it. One that a whole distribution stands for is
 * held to those that its own libraries should have. */
static bool is_held_to(const struct trial *trial, const struct blame *blame)
{
    return trial->kind != TRIAL_STAND_IN || blame->broken || blame->cause == CAUSE_OLD_CXX_ABI
        || blame->cause == CAUSE_NEW_CXX_ABI;
}

bool inspect_provider_lacks_symbols(const struct inspection *at, const struct file *provider)
{
    const struct trial *trial = at->trial;
    for (size_t i = 0; trial->kind != TRIAL_ALONE && i < trial->attempt->unbound.count; i++) {
        const struct unbound *unbound = &trial->attempt->unbound.items[i];
        const struct blame *blame =
            unbound->requester->file == at->file ? blame_for(at->check, trial, unbound) : NULL;
        if (blame && blame->library == provider && is_held_to(trial, blame))
            return true;
    }
    return false;
}

static struct finding finding_for(struct model *model, const struct file *requester,
                                  const struct blame *blame)
{
    static const enum finding_kind kinds[] = {
        [CAUSE_UNKNOWN] = FINDING_SYMBOL_NOWHERE,
        [CAUSE_OTHER_RELEASE] = FINDING_SYMBOL_OF_OTHER_RELEASE,
        [CAUSE_OLD_CXX_ABI] = FINDING_SYMBOL_OF_OLD_ABI,
        [CAUSE_NEW_CXX_ABI] = FINDING_SYMBOL_OF_NEW_ABI,
        [CAUSE_OTHER_PYTHON] = FINDING_SYMBOL_OF_OTHER_PYTHON,
        [CAUSE_NOT_LINKED] = FINDING_SYMBOL_NOT_LINKED,
    };
    const struct file *library = blame->library;
    struct finding finding = {.kind = kinds[blame->cause],
                              .library = library ? library->name : NULL,
                              .found = library,
                              .name = arena_string(model->arena, blame->symbol),
                              .evidence = library ? EVIDENCE_PROVIDER : EVIDENCE_NONE,
                              .requirement = blame->broken,
                              .distribution = blame->broken_by};
    if (blame->broken && blame->cause == CAUSE_OTHER_RELEASE)
        finding.kind = FINDING_SYMBOL_OF_UNMET_RELEASE;
    else if (blame->is_guess)
        finding.kind = FINDING_SYMBOL_OF_SOME_RELEASE;
    if (!requester->owner || !library || requester->owner->improvised
        || blame->cause == CAUSE_NOT_LINKED || !model->world->host)
        return finding;
    if (blame->cause == CAUSE_OTHER_PYTHON)
        finding.cure = (struct cure){
            .kind = CURE_REINSTALL_BUILD, .file = requester, .distribution = requester->owner};
    else if (library->owner == requester->owner)
        finding.cure = (struct cure){
            .kind = CURE_REINSTALL, .file = requester, .distribution = requester->owner};
    else if (library->owner && !library->owner->improvised
             && (blame->broken || blame->cause == CAUSE_OTHER_RELEASE))
        finding.cure = install_required_release(model, requester, library->owner);
    return finding;
}

static void report_unbound(struct check *check, const struct trial *trial,
                           const struct unbound *unbound)
{
    const struct file *requester = unbound->requester->file;
    /* That finding has the better cure. */
    if (id_map_get(&check->shadowed, ID(requester)))
        return;
    const struct blame *blame = blame_for(check, trial, unbound);
    if (!is_held_to(trial, blame))
        return;
    struct finding finding = finding_for(check->model, requester, blame);
    finding.relation = RELATION_NEEDS;
    finding.wanted = finding.library ? (unsigned)unbound->count : 0;
    struct inspection at = inspection_of(check, trial, requester);
    inspection_report(&at, finding);
}

static void report_refusal(struct check *check, const struct trial *trial)
{
    static const enum finding_kind kinds[] = {
        [REFUSAL_HEADER] = FINDING_REFUSED_HEADER,
        [REFUSAL_SYSTEM] = FINDING_REFUSED_SYSTEM,
        [REFUSAL_NO_OPEN] = FINDING_REFUSED_NO_OPEN,
        [REFUSAL_PROCESSOR] = FINDING_REFUSED_PROCESSOR,
        [REFUSAL_UNMARKED_RELR] = FINDING_REFUSED_RELR,
        [REFUSAL_NO_VERSION_TABLE] = FINDING_NO_VERSION_TABLE,
        [REFUSAL_STATIC_TLS] = FINDING_STATIC_TLS,
    };
    const struct refusal *refusal = &trial->attempt->refusal;
    struct finding finding = {.kind = kinds[refusal->kind],
                              .library = refusal->file->name,
                              .found = refusal->file,
                              .relation = RELATION_NEEDS,
                              .name = refusal->kind == REFUSAL_HEADER
                                        ? header_flaw_describe(refusal->file->facts.flaw)
                                        : refusal->file->path,
                              .wanted = refusal->wanted,
                              .offered = refusal->offered};
    if (refusal->kind == REFUSAL_STATIC_TLS && trial->load.process->musl)
        finding.kind = FINDING_STATIC_TLS_ON_MUSL;
    struct inspection at =
        inspection_of(check, trial, refusal->requester ? refusal->requester : trial->root);
    inspection_report(&at, finding);
}

static void note_unchecked(struct check *check, const struct trial *trial)
{
    struct model *model = check->model;
    LIST_EACH (dependency, &trial->attempt->hopeful.dependencies) {
        const struct file *requester = dependency->requester->file;
        bool is_unseen = dependency->loaded
                           ? dependency->loaded->file->promise != NULL
                           : strings_match(&model->rules->excluded, dependency->name);
        if (is_unseen && !dependency_is_deferred(dependency)
            && world_judges(model->world, requester) && !requester->is_alias
            && id_map_add(&check->arena, &check->unchecked, ID(requester))) {
            struct inspection at = inspection_of(check, trial, requester);
            inspection_report(&at, (struct finding){.kind = FINDING_UNCHECKED_SYMBOLS});
        }
    }
}

void inspect_load(struct check *check, const struct trial *trial)
{
    if (trial->attempt->refusal.kind)
        report_refusal(check, trial);
    if (trial->kind == TRIAL_ALONE)
        return;
    LIST_EACH (unbound, &trial->attempt->unbound)
        report_unbound(check, trial, unbound);
    note_unchecked(check, trial);
}

void inspect_import_order(struct check *check)
{
    struct arena *arena = check->model->arena;
    LIST_EACH (conflict, &check->trials.conflicts) {
        if (conflict->victim && conflict->victim->fails)
            continue;
        const struct file *judged = conflict->victim ? conflict->second : conflict->first;
        struct finding finding = {.kind = FINDING_IMPORT_ORDER,
                                  .world = check->model->world,
                                  .target = judged->target,
                                  .root = judged,
                                  .library = conflict->name,
                                  .relation = RELATION_NEEDS,
                                  .found = conflict->first_copy,
                                  .name = conflict->lack,
                                  .first = conflict->first,
                                  .second = conflict->second};
        LIST_PUSH(arena, &finding.others, conflict->second_copy);
        finding_add_file(&finding, conflict->second, arena);
        if (conflict->rpath_would_cure)
            finding.cure = (struct cure){.kind = CURE_USE_RPATH, .file = conflict->first};
        rules_report(check->model->rules, &check->findings, finding, arena);
    }
}
