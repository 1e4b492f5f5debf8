#include "patcher/check/rules/stale_alias.h"

#include "patcher/base/text.h"
#include "patcher/check/repairable.h"

static bool is_earlier_alias(const struct model *model, const struct file *file)
{
    return file->is_alias && !file->link_to && model_may_change(model, file);
}

/* Whether the search that found the alias would find a library without it. */
static bool hides_library(const struct rule_context *at)
{
    const struct loaded *alias = at->dependency->requester;
    if (!alias->needed_by)
        return false;
    struct query query = dependency_query(&at->root->load, at->dependency);
    query.name = alias->file->name;
    query.requester = alias->needed_by;
    query.besides = alias->file;
    const struct file *hidden = search_run(&at->model->ldso, &query).found;
    return hidden && hidden->facts.kind == OBJECT_LIBRARY && !hidden->is_alias;
}

bool inspect_dead_alias(const struct rule_context *at)
{
    const struct file *alias = at->file;
    if (!is_earlier_alias(at->model, alias))
        return false;
    /* If its library has only moved, a new entry will do. If nothing can take its place, the user
     * must hear which library is missing. */
    struct provider provider = provider_find(at->model, alias, alias->name);
    bool has_provider = provider.files.count && provider.kind != PROVIDER_AMBIGUOUS;
    if (provider_find_file(at->model, alias, at->dependency->name).kind
        || (!has_provider && !hides_library(at)))
        return false;
    if (!has_provider)
        provider = (struct provider){0};
    rule_report_curable(at,
                        (struct finding){.kind = FINDING_ALIAS_LEADS_NOWHERE,
                                         .library = alias->name,
                                         .stands_for = at->dependency->name,
                                         .others = provider.files},
                        (struct repair){.kind = REPAIR_RENEW_ALIAS, .provider = provider});
    return true;
}

bool inspect_alias_versions(const struct rule_context *at)
{
    const struct dependency *dependency = at->dependency;
    const struct file *alias = dependency->loaded->file;
    if (!is_earlier_alias(at->model, alias) || at->root->load.process->musl)
        return false;
    const char *needed = alias->facts.needed.items[0];
    const struct file *real = search_own_path(&at->model->ldso, alias, needed);
    if (!real && alias->search_path.entries.count)
        return false;

    LIST_EACH (need, &at->file->facts.version_needs) {
        if (!text_equal(need->file, dependency->name)
            || strings_contain(&alias->facts.version_definitions, need->version)
            || (real && !real->assumed
                && !strings_contain(&real->facts.version_definitions, need->version)))
            continue;
        struct provider provider = {.kind = PROVIDER_ALIAS, .host_name = needed};
        if (real)
            LIST_PUSH(at->model->arena, &provider.files, real);
        rule_report_curable(
            at,
            (struct finding){.kind = dependency->missing_version ? FINDING_ALIAS_LACKS_VERSION
                                                                 : FINDING_ALIAS_LACKS_VERSIONS,
                             .found = alias,
                             .version = need->version},
            (struct repair){.kind = REPAIR_RENEW_ALIAS, .file = alias, .provider = provider});
        return true;
    }
    return false;
}
