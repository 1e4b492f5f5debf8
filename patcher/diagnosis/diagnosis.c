#include "patcher/diagnosis/diagnosis.h"

#include "patcher/base/path.h"
#include "patcher/diagnosis/advice.h"
#include "patcher/diagnosis/examiner.h"

/* Hundreds of modules load the same libraries in the same way, and one look at each will do. */
static bool is_new(struct examiner *examiner, struct map *seen, const struct trial *trial,
                   const struct link *link)
{
    const uintptr_t identity[] = {
        (uintptr_t)link->requester->object, (uintptr_t)link->name, (uintptr_t)link->answer.found,
        (uintptr_t)trial->process.root->package,
        (uintptr_t)trial->start << 8 | (uintptr_t)link->answer.via << 4
            | (uintptr_t)link->requester->deferred << 1 | link->requester->optional};
    /* Spelt out by hand, since printf would take most of the time of a check. */
    char key[sizeof identity * 2];
    char *end = key;
    for (size_t i = 0; i < ARRAY_COUNT(identity); i++) {
        for (uintptr_t rest = identity[i]; rest; rest >>= 6)
            *end++ = (char)('0' + (rest & 63));
        *end++ = ' ';
    }
    *end = '\0';
    if (map_get(seen, key))
        return false;
    struct arena *arena = &examiner->diagnosis->arena;
    map_put(arena, seen, arena_string(arena, key), link);
    return true;
}

static void examine_trial(struct examiner *examiner, const struct trial *trial, struct map *seen)
{
    LIST_EACH (link, &trial->process.links) {
        struct inquiry inquiry = {examiner, trial, link, link->requester->object};
        if (strings_match(&examiner->rules->excluded, link->name))
            continue;
        if (!link->loaded)
            examine_missing(&inquiry);
        else if (is_new(examiner, seen, trial, link))
            examine_resolved(&inquiry);
    }
}

static void report_unreadable(struct examiner *examiner)
{
    const struct target *last = NULL;
    LIST_EACH (package, &examiner->scene->packages) {
        const struct target *target = (*package)->distribution->target;
        if (target == last || target->context_only || !target->unreadable.count)
            continue;
        last = target;
        struct finding finding = {.code = CODE_UNREADABLE_FILE,
                                  .severity = SEVERITY_WARNING,
                                  .target = target,
                                  .cause = "could not be opened, and so was not checked",
                                  .fix = "run wheelfix as a user who can read it"};
        LIST_EACH (path, &target->unreadable)
            LIST_PUSH(examiner->arena, &finding.files, path_inside(target->root, *path));
        rules_report(examiner->rules, &examiner->diagnosis->findings, finding, examiner->arena);
    }
}

void diagnosis_run(struct diagnosis *diagnosis, struct loader *loader, const struct rules *rules)
{
    struct scene *scene = loader->scene;
    *diagnosis = (struct diagnosis){0};
    struct examiner examiner = {.diagnosis = diagnosis,
                                .loader = loader,
                                .scene = scene,
                                .catalog = loader->catalog,
                                .rules = rules,
                                .arena = scene->arena};
    trials_run(&diagnosis->trials, loader, rules, &diagnosis->arena);
    struct map seen = {0};
    LIST_EACH (trial, &diagnosis->trials)
        examine_trial(&examiner, *trial, &seen);
    LIST_EACH (object, &scene->objects)
        if ((*object)->origin == ORIGIN_TARGET && !(*object)->link_to
            && scene_judges(scene, *object))
            examine_file(&examiner, *object);
    if (scene->wheel)
        examine_wheel(&examiner);
    else
        report_unreadable(&examiner);
    advice_write_commands(scene, rules, &diagnosis->findings);
}

bool diagnosis_is_complete(const struct diagnosis *diagnosis, struct error *err)
{
    LIST_EACH (trial, &diagnosis->trials)
        if ((*trial)->process.too_deep)
            return error_set(err, "%s: its dependencies are nested deeper than the limit of %d",
                             (*trial)->process.root->binary->name, DEPENDENCY_DEPTH_LIMIT);
    return true;
}

void diagnosis_release(struct diagnosis *diagnosis)
{
    arena_release(&diagnosis->arena);
    *diagnosis = (struct diagnosis){0};
}
