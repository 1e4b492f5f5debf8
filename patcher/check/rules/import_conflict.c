#include "patcher/check/rules/import_conflict.h"

#include "patcher/base/text.h"

void inspect_import_order(struct check *check)
{
    struct arena *arena = check->model->arena;
    LIST_EACH (conflict, &check->roots.conflicts) {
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
                                  .symbol = conflict->lack,
                                  .first = conflict->first,
                                  .second = conflict->second};
        LIST_PUSH(arena, &finding.others, conflict->second_copy);
        finding_add_file(&finding, conflict->second, arena);
        if (conflict->rpath_would_cure)
            finding.fix = (struct fix){.kind = FIX_USE_RPATH, .file = conflict->first};
        settings_report(check->model->settings, &check->findings, finding, arena);
    }
}

static const struct file *platform_plug_in_of(struct model *model, const struct distribution *owner)
{
    for (struct file_cursor it = view_files_owned(&model->view, owner, NULL);
         file_cursor_next(&it);)
        if (text_ends(it.file->folder, "/platforms"))
            return it.file;
    return NULL;
}

static void inspect_displacer(struct check *check, const struct distribution *owner,
                              const struct package_fact *fact)
{
    struct model *model = check->model;
    const struct distribution *victim = world_find_distribution(model->world, owner, fact->subject);
    const struct file *plug_in = victim ? platform_plug_in_of(model, owner) : NULL;
    if (!plug_in || !owner->tops.count)
        return;
    rule_report(&(struct rule_context){.check = check, .model = model, .file = plug_in},
                (struct finding){.kind = FINDING_DISPLACES_QT,
                                 .package = owner->tops.items[0],
                                 .other_package = victim->metadata.name,
                                 .fix = {.kind = FIX_SWAP_DISTRIBUTION,
                                         .file = plug_in,
                                         .name = fact->more,
                                         .distribution = owner}});
}

void inspect_displaced_qt(struct check *check)
{
    LIST_EACH (fact, &check->model->package_facts)
        LIST_EACH (target, check->model->world->targets)
            LIST_EACH (owner, &(*target)->distributions)
                if (fact->kind == FACT_DISPLACES && !(*target)->context_only
                    && package_fact_is_about(fact, &(*owner)->metadata))
                    inspect_displacer(check, *owner, fact);
}
