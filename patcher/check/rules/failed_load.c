#include "patcher/check/rules/failed_load.h"

#include "patcher/advice/installs.h"
#include "patcher/import/symbol_cause.h"
#include "patcher/resolve/unverified_symbols.h"

static struct rule_context rule_of(struct check *check, const struct root *root,
                                   const struct file *file)
{
    return (struct rule_context){.check = check, .model = check->model, .root = root, .file = file};
}

static const struct blame *blame_for(struct check *check, const struct root *root,
                                     const struct unbound *unbound)
{
    struct blame *blame =
        id_map_ensure(&check->arena, &check->cache->blames,
                      ID_PAIR(unbound->requester->file, unbound->items[0]), sizeof *blame);
    if (!blame->symbol) {
        struct files earlier =
            root->context ? simulation_earlier_files(root->context) : (struct files){0};
        *blame = symbol_blame(check->model, root->result, unbound, &earlier);
    }
    return blame;
}

/* A plug-in may take symbols from whatever opens it. One that a whole distribution stands for is
 * held to those that its own libraries should have. */
static bool is_held_to(const struct root *root, const struct blame *blame)
{
    return root->kind != ROOT_TOP_LIBRARY || blame->broken || blame->cause == BLAME_OLD_CXX_ABI
        || blame->cause == BLAME_NEW_CXX_ABI;
}

bool inspect_provider_lacks_symbols(const struct rule_context *at, const struct file *provider)
{
    const struct root *root = at->root;
    for (size_t i = 0; root->kind != ROOT_ALONE && i < root->result->unbound.count; i++) {
        const struct unbound *unbound = &root->result->unbound.items[i];
        const struct blame *blame =
            unbound->requester->file == at->file ? blame_for(at->check, root, unbound) : NULL;
        if (blame && blame->library == provider && is_held_to(root, blame))
            return true;
    }
    return false;
}

static struct finding finding_for(struct model *model, const struct file *requester,
                                  const struct blame *blame)
{
    static const enum finding_kind kinds[] = {
        [BLAME_UNKNOWN] = FINDING_SYMBOL_NOWHERE,
        [BLAME_OTHER_RELEASE] = FINDING_SYMBOL_OF_OTHER_RELEASE,
        [BLAME_OLD_CXX_ABI] = FINDING_SYMBOL_OF_OLD_ABI,
        [BLAME_NEW_CXX_ABI] = FINDING_SYMBOL_OF_NEW_ABI,
        [BLAME_OTHER_PYTHON] = FINDING_SYMBOL_OF_OTHER_PYTHON,
        [BLAME_NOT_LINKED] = FINDING_SYMBOL_NOT_LINKED,
    };
    const struct file *library = blame->library;
    struct finding finding = {.kind = kinds[blame->cause],
                              .library = library ? library->name : NULL,
                              .found = library,
                              .symbol = arena_string(model->arena, blame->symbol),

                              .unmet = blame->broken,
                              .unmet_of = blame->broken_by};
    if (blame->broken && blame->cause == BLAME_OTHER_RELEASE)
        finding.kind = FINDING_SYMBOL_OF_UNMET_RELEASE;
    else if (blame->is_guess)
        finding.kind = FINDING_SYMBOL_OF_SOME_RELEASE;
    if (!requester->owner || !library || requester->owner->improvised
        || blame->cause == BLAME_NOT_LINKED || !model->world->host)
        return finding;
    if (blame->cause == BLAME_OTHER_PYTHON)
        finding.fix = (struct fix){
            .kind = FIX_REINSTALL_BUILD, .file = requester, .distribution = requester->owner};
    else if (library->owner == requester->owner)
        finding.fix = (struct fix){
            .kind = FIX_REINSTALL, .file = requester, .distribution = requester->owner};
    else if (library->owner && !library->owner->improvised
             && (blame->broken || blame->cause == BLAME_OTHER_RELEASE))
        finding.fix = install_required_release(model, requester, library->owner);
    return finding;
}

static bool is_defined_nearby(struct model *model, const struct distribution *owner,
                              const struct unbound *unbound)
{
    const struct distributions *related = requirements_closure(&model->requirements, owner);
    LIST_EACH (distribution, related)
        for (struct file_cursor it = view_files_owned(&model->view, *distribution, NULL);
             file_cursor_next(&it);)
            if (it.file != unbound->requester->file
                && symbol_tables_define(&model->symbols, it.file, unbound->items[0], false))
                return true;
    return false;
}

/* Whoever opens a library may have the symbol, or may have made global a library that has it. */
static enum cause cause_of_unbound(struct check *check, const struct root *root,
                                   const struct unbound *unbound, const struct blame *blame)
{
    if (root->result->misses_name_after_repair)
        return CAUSE_ABSENT;
    if (root->seen)
        return CAUSE_BROKEN;
    const struct distribution *owner = root->file->owner;
    bool is_guess = route_to(&check->roots, root).is_guess && root->kind != ROOT_TOP_LIBRARY;
    if (!is_guess && !(root->context && imports_are_untraceable(root->context->sequence, owner)))
        return CAUSE_BROKEN;
    bool has_culprit = blame->library && !(is_guess && blame->is_guess);
    return has_culprit && !is_defined_nearby(check->model, owner, unbound) ? CAUSE_BROKEN
                                                                           : CAUSE_UNVERIFIED;
}

static void report_unbound(struct check *check, const struct root *root,
                           const struct unbound *unbound)
{
    const struct file *requester = unbound->requester->file;
    /* That finding has the better fix. */
    if (id_map_get(&check->cache->shadowed, ID(requester)))
        return;
    const struct blame *blame = blame_for(check, root, unbound);
    if (!is_held_to(root, blame))
        return;
    struct finding finding = finding_for(check->model, requester, blame);
    finding.relation = RELATION_NEEDS;
    finding.cause = cause_of_unbound(check, root, unbound, blame);
    finding.symbol_count = finding.library ? (unsigned)unbound->count : 0;
    struct rule_context at = rule_of(check, root, requester);
    rule_report(&at, finding);
}

static void report_refusal(struct check *check, const struct root *root)
{
    static const enum finding_kind kinds[] = {
        [REFUSAL_HEADER] = FINDING_REFUSED_HEADER,
        [REFUSAL_SYSTEM] = FINDING_REFUSED_SYSTEM,
        [REFUSAL_NO_OPEN] = FINDING_REFUSED_NO_OPEN,
        [REFUSAL_PROCESSOR] = FINDING_REFUSED_PROCESSOR,
        [REFUSAL_UNMARKED_RELR] = FINDING_REFUSED_RELR,
        [REFUSAL_NO_VERSION_TABLE] = FINDING_NO_VERSION_TABLE,
        [REFUSAL_STATIC_TLS] = FINDING_STATIC_TLS,
        [REFUSAL_TLS_ALIGNMENT] = FINDING_STATIC_TLS_ALIGNMENT,
    };
    const struct refusal *refusal = &root->result->refusal;
    struct finding finding = {.kind = kinds[refusal->kind],
                              .library = refusal->file->name,
                              .found = refusal->file,
                              .relation = RELATION_NEEDS,
                              .reason = refusal->kind == REFUSAL_HEADER
                                          ? header_flaw_describe(refusal->file->facts.flaw)
                                          : NULL};
    if (refusal->kind == REFUSAL_PROCESSOR) {
        finding.level_wanted = refusal->wanted;
        finding.level_offered = refusal->offered;
    } else {
        finding.tls_wanted = refusal->wanted;
        finding.tls_left = refusal->offered;
    }
    /* These refuse only a library that is opened, and not one that is preloaded or linked. */
    bool depends_on_manner =
        refusal->kind == REFUSAL_NO_OPEN || finding_code(&finding) == CODE_STATIC_TLS;
    if (root->result->misses_name_after_repair)
        finding.cause = CAUSE_ABSENT;
    else if (depends_on_manner && route_to(&check->roots, root).is_guess)
        finding.cause = CAUSE_UNVERIFIED;
    if (refusal->kind == REFUSAL_STATIC_TLS && root->load.process->musl)
        finding.kind = FINDING_STATIC_TLS_ON_MUSL;
    struct rule_context at =
        rule_of(check, root, refusal->requester ? refusal->requester : root->file);
    rule_report(&at, finding);
}

static void note_unchecked(struct check *check, const struct root *root)
{
    struct model *model = check->model;
    LIST_EACH (dependency, &root->result->after_repair.dependencies) {
        const struct file *requester = dependency->requester->file;
        bool is_unseen =
            dependency->loaded
                ? dependency->loaded->file->assumed != NULL
                : strings_match(&model->settings->excluded, dependency->name)
                      || (model->settings->bundling.is_on
                          && driver_may_give_anything(model, requester, dependency->name));
        if (is_unseen && !dependency_is_deferred(dependency)
            && world_judges(model->world, requester) && !requester->is_alias
            && id_map_add(&check->arena, &check->cache->unchecked, ID(requester))) {
            struct rule_context at = rule_of(check, root, requester);
            rule_report(&at, (struct finding){.kind = FINDING_UNCHECKED_SYMBOLS});
        }
    }
}

void inspect_load(struct check *check, const struct root *root)
{
    if (root->result->refusal.kind)
        report_refusal(check, root);
    if (root->kind == ROOT_ALONE)
        return;
    LIST_EACH (unbound, &root->result->unbound)
        report_unbound(check, root, unbound);
    note_unchecked(check, root);
}
