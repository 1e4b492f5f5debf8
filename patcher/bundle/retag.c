#include "patcher/bundle/retag.h"

#include "patcher/base/text.h"
#include "wheel/metadata/tag.h"

static const struct policy *newest_of(const struct tag_goal *goal)
{
    return goal->candidates.items[goal->candidates.count - 1];
}

bool retag_check_system(const struct model *model, struct error *err)
{
    LIST_EACH (tag, &model->world->wheel->wheel.name.platforms) {
        struct platform_tag parts;
        if (!platform_tag_parse(*tag, &parts))
            return error_set(
                err, "--bundle is for Linux with glibc or musl, and this wheel is for %s", *tag);
    }
    return true;
}

/* Files that need no C library at all may be given either kind of tag. */
static bool may_have(const struct model *model, enum policy_libc libc)
{
    struct c_libraries linked = tag_c_libraries(model);
    return libc == POLICY_MUSL ? linked.musl || !linked.glibc : linked.glibc || !linked.musl;
}

bool retag_choose_goal(struct model *model, const struct host *host, struct tag_goal *goal,
                       struct error *err)
{
    struct arena *arena = model->arena;
    const char *tag = model->settings->bundling.tag;
    *goal = (struct tag_goal){.table = policy_table_load(arena)};
    goal->candidates = tag_candidates(model, goal->table, arena);
    if (goal->candidates.count == 0)
        return true;
    struct platform claimed = view_platform(&model->view);
    if (host->has_musl && !host->glibc_minor && !claimed.glibc_minor
        && may_have(model, POLICY_MUSL)) {
        struct policies of_host =
            policies_of(goal->table, POLICY_MUSL, newest_of(goal)->machine, arena);
        goal->candidates = of_host.count ? of_host : goal->candidates;
    }
    const struct policy *newest = newest_of(goal);
    goal->policy = newest;
    if (!tag)
        return true;
    /* The machine may be left off. */
    goal->policy = policy_find(goal->table, tag, arena);
    if (!goal->policy)
        goal->policy =
            policy_find(goal->table, arena_printf(arena, "%s_%s", tag, newest->machine), arena);
    if (!goal->policy || !text_equal(goal->policy->machine, newest->machine))
        return error_set(
            err, "%s is no tag for this wheel, whose files are for %s; such tags run from %s to %s",
            tag, newest->machine, goal->candidates.items[0]->tag, newest->tag);

    if (goal->policy->libc != newest->libc) {
        if (!may_have(model, goal->policy->libc))
            return error_set(err, "%s is for another C library than this wheel's", tag);
        goal->candidates = policies_of(goal->table, goal->policy->libc, newest->machine, arena);
    }
    return true;
}

static void report_obstacles(struct model *model, const struct tag_goal *goal,
                             struct findings *findings)
{
    struct findings obstacles = tag_obstacles(model, goal->policy, newest_of(goal));
    const struct policy *best = tag_oldest_fitting(model, &goal->candidates);
    LIST_EACH (item, &obstacles) {
        struct finding finding = **item;
        if (finding.kind == FINDING_LIBRARY_BEYOND_TAG)
            continue; /* it was to be bundled, and is reported as lacking */
        if (finding.kind == FINDING_SYMBOL_BEYOND_TAG)
            finding.kind = FINDING_SYMBOL_PREVENTS_TAG;
        else if (finding.kind == FINDING_LEVEL_BEYOND_TAG)
            finding.kind = FINDING_LEVEL_PREVENTS_TAG;
        else if (finding.kind == FINDING_BUILD_BEYOND_TAG)
            finding.kind = FINDING_BUILD_PREVENTS_TAG;
        else
            finding.kind = FINDING_VERSION_PREVENTS_TAG;
        finding.best_tag = best ? best->tag : NULL;
        settings_report(model->settings, findings, finding, model->arena);
    }
}

static void add_names(struct strings *tags, const struct policy *policy, struct arena *arena)
{
    struct strings names = policy_names(policy, arena);
    LIST_EACH (name, &names)
        strings_add_once(arena, tags, *name);
}

void retag_plan(struct model *model, const struct tag_goal *goal, bool is_complete,
                struct findings *findings)
{
    struct arena *arena = model->arena;
    const struct bundling *options = &model->settings->bundling;
    const struct policy *newest = newest_of(goal);
    if (!tag_fits(model, goal->policy, newest)) {
        report_obstacles(model, goal, findings);
        return;
    }
    if (!is_complete || options->keeps_tags)
        return;

    struct strings tags = {0};
    const struct policy *best = tag_oldest_fitting(model, &goal->candidates);
    if (options->tag)
        add_names(&tags, goal->policy, arena);
    if (!options->tag || (!options->only_tag && best && best->minor < goal->policy->minor))
        add_names(&tags, best, arena);
    /* A second run keeps what the first has given. */
    const struct strings *old = view_platform_tags(&model->view);
    LIST_EACH (tag, old) {
        const struct policy *policy = policy_find(goal->table, *tag, arena);
        if (policy && text_equal(policy->machine, newest->machine)
            && (policy->libc == newest->libc || may_have(model, policy->libc))
            && tag_fits(model, policy, newest))
            strings_add_once(arena, &tags, *tag);
    }
    strings_sort(&tags);
    if (tags.count != old->count || strings_without(arena, &tags, old).count)
        view_apply(&model->view,
                   (struct edit){.kind = EDIT_RETAG, .text = strings_join(arena, &tags, ".")});
}
