#include "patcher/check/rules/other_supplier.h"

#include "patcher/resolve/declarations.h"

void inspect_requirement(const struct rule_context *at)
{
    const struct file *winner = at->dependency->loaded->file;
    struct declaration declaration = declaration_for(at->model, at->file, winner);
    if (declaration.state != DECLARATION_HOLDS
        && !strings_match(&at->model->settings->excluded, at->dependency->name))
        rule_report(at, (struct finding){.kind = declaration.misfit ? FINDING_DECLARATION_MISFITS
                                                                    : FINDING_UNDECLARED_IN_WHEEL,
                                         .is_expected = dependency_is_optional(at->dependency),
                                         .found = winner,
                                         .line = declaration.wanted,
                                         .misfit_line = declaration.misfit});
}

void inspect_excluded(const struct rule_context *at)
{
    const struct dependency *dependency = at->dependency;
    if (dependency->loaded || !at->model->world->wheel || at->model->settings->bundling.is_on
        || at->preload == PRELOAD_BY_MODULE || dependency_is_optional(dependency)
        || !model_may_change(at->model, at->file))
        return;
    struct provider provider = provider_find(at->model, at->file, dependency->name);
    if (provider.files.count && provider.kind != PROVIDER_AMBIGUOUS)
        rule_report(at,
                    (struct finding){.kind = FINDING_EXCLUDED_REPAIR, .others = provider.files});
}
