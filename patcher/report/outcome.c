#include "patcher/report/outcome.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"

void outcome_take_findings(struct outcome *outcome, const struct findings *findings,
                           struct arena *arena)
{
    LIST_EACH (finding, findings)
        if ((*finding)->target == outcome->target)
            findings_add(&outcome->findings, *finding, arena);
    findings_sort(&outcome->findings, arena);
}

static struct change path_change(const struct object *object, struct arena *arena)
{
    const struct linkage *old = &object->original;
    const struct linkage *new = &object->linkage;
    return (struct change){.kind = CHANGE_SEARCH_PATH,
                           .file = object->binary->name,
                           .old = old->tag ? strings_join(arena, &old->entries, ":") : NULL,
                           .new = strings_join(arena, &new->entries, ":"),
                           .old_tag = old->tag,
                           .new_tag = new->tag,
                           .added = strings_without(arena, &new->entries, &old->entries),
                           .dropped = strings_without(arena, &old->entries, &new->entries)};
}

static void add_change(struct outcome *outcome, enum change_kind kind, const char *file,
                       const char *old, const char *new, struct arena *arena)
{
    LIST_PUSH(arena, &outcome->changes,
              (struct change){.kind = kind, .file = file, .old = old, .new = new});
}

void outcome_take_changes(struct outcome *outcome, const struct scene *scene,
                          const struct products *products)
{
    struct arena *arena = scene->arena;
    LIST_EACH (product, products) {
        const struct object *object = product->object;
        const struct binary *binary = object->binary;
        if (binary->target != outcome->target)
            continue;
        if (object->origin == ORIGIN_ALIAS)
            add_change(outcome, CHANGE_ALIAS, binary->name, NULL, binary->facts.needed.items[0],
                       arena);
        else if (object_path_is_edited(object))
            LIST_PUSH(arena, &outcome->changes, path_change(object, arena));
        if (object->linkage.stack_cleared)
            add_change(outcome, CHANGE_EXECSTACK, binary->name, "executable", "not executable",
                       arena);
    }
    if (!scene->wheel)
        return;
    const struct wheel *wheel = &scene->wheel->wheel;
    if (scene->made_platlib)
        add_change(outcome, CHANGE_PURELIB, path_join(arena, wheel->dist_info, "WHEEL"), "true",
                   "false", arena);
    if (wheel->stale_rows.count || wheel->needs_repacking)
        add_change(outcome, CHANGE_RECORD, path_join(arena, wheel->dist_info, "RECORD"), NULL,
                   "rewritten", arena);
}

static const char *shown_path(const struct scene *scene, const struct object *object)
{
    if (!scene->wheel || !path_inside(scene->prefix, object->path))
        return arena_string(scene->arena, object->path);
    return path_relative(scene->arena, scene->site, object->path);
}

static const char *shown_name(const struct outcome *outcome, const struct scene *scene,
                              const struct object *object)
{
    return object->binary->target == outcome->target ? object->binary->name
                                                     : shown_path(scene, object);
}

/* NOLINTNEXTLINE(misc-no-recursion): each library is entered once, from the link that loaded it */
static void add_branches(struct outcome *outcome, const struct scene *scene,
                         const struct process *process, const struct loaded *requester,
                         unsigned depth)
{
    LIST_EACH (link, &process->links) {
        if (link->requester != requester)
            continue;
        struct branch branch = {.depth = depth,
                                .needed_by = shown_name(outcome, scene, requester->object),
                                .name = arena_string(scene->arena, link->name),
                                .path =
                                    link->loaded ? shown_path(scene, link->loaded->object) : NULL,
                                .via = link->answer.via,
                                .opened = link->opening != NULL};
        LIST_PUSH(scene->arena, &outcome->tree, branch);
        if (link->loaded && link->brought_it_in)
            add_branches(outcome, scene, process, link->loaded, depth + 1);
    }
}

void outcome_take_tree(struct outcome *outcome, const struct diagnosis *diagnosis)
{
    const struct scene *scene = diagnosis->trials.loader->scene;
    LIST_EACH (trial, &diagnosis->trials) {
        const struct process *process = &(*trial)->process;
        if (process->root->binary->target != outcome->target)
            continue;
        LIST_PUSH(scene->arena, &outcome->tree,
                  (struct branch){.name = process->root->binary->name});
        LIST_EACH (loaded, &process->loaded)
            if ((*loaded)->object == process->root)
                add_branches(outcome, scene, process, *loaded, 1);
    }
}

static void add_undone(struct outcome *outcome, const struct strings *paths, enum change_kind kind,
                       const char *what, struct arena *arena)
{
    LIST_EACH (path, paths)
        add_change(outcome, kind, path_relative(arena, outcome->target->root, *path), NULL, what,
                   arena);
}

void outcome_take_undo(struct outcome *outcome, const struct undo_outcome *undo,
                       const struct rules *rules, struct arena *arena)
{
    add_undone(outcome, &undo->restored, CHANGE_SEARCH_PATH, "restored", arena);
    add_undone(outcome, &undo->removed, CHANGE_ALIAS, "removed", arena);
    add_undone(outcome, &undo->records, CHANGE_RECORD, "restored", arena);
    struct finding finding = {
        .code = CODE_CHANGED_SINCE_REPAIR,
        .severity = SEVERITY_WARNING,
        .target = outcome->target,
        .cause = "changed since the repair, and so left alone",
        .fix = "nothing after an upgrade; otherwise install its distribution again"};
    LIST_EACH (path, &undo->skipped)
        LIST_PUSH(arena, &finding.files, path_relative(arena, outcome->target->root, *path));
    if (finding.files.count)
        rules_report(rules, &outcome->findings, finding, arena);
}

void outcome_fail(struct outcome *outcome, const char *error, struct arena *arena)
{
    outcome->status = STATUS_FAILED;
    outcome->error = arena_string(arena, error);
    outcome->output = NULL;
    outcome->changes.count = 0;
}

static void absorb(struct outcome *whole, const struct outcome *part, struct arena *arena)
{
    whole->status = part->status == STATUS_UNCHANGED ? whole->status : part->status;
    LIST_EACH (binary, &part->target->binaries)
        LIST_PUSH(arena, &whole->target->binaries, *binary);
    LIST_EACH (change, &part->changes)
        LIST_PUSH(arena, &whole->changes, *change);
    LIST_EACH (branch, &part->tree)
        LIST_PUSH(arena, &whole->tree, *branch);
    LIST_EACH (item, &part->findings) {
        struct finding finding = **item;
        finding.target = whole->target;
        findings_add(&whole->findings, &finding, arena);
    }
    findings_sort(&whole->findings, arena);
}

struct outcomes outcomes_by_environment(const struct outcomes *outcomes, struct arena *arena)
{
    struct outcomes blocks = {0};
    const struct target *open = NULL; /* of the last block, while it can take more */
    LIST_EACH (outcome, outcomes) {
        if (outcome->target->type != TARGET_SITE || outcome->status == STATUS_FAILED) {
            LIST_PUSH(arena, &blocks, *outcome);
            open = NULL;
            continue;
        }
        if (!open || !text_equal(open->path, outcome->target->argument)) {
            struct target *target = ARENA_NEW(arena, struct target);
            *target = (struct target){.type = TARGET_SITE, .path = outcome->target->argument};
            LIST_PUSH(arena, &blocks, (struct outcome){.target = target});
            open = target;
        }
        absorb(&blocks.items[blocks.count - 1], outcome, arena);
    }
    return blocks;
}

size_t outcome_count(const struct outcome *outcome, enum severity severity)
{
    size_t count = 0;
    LIST_EACH (finding, &outcome->findings)
        count += !(*finding)->fixed && (*finding)->severity == severity;
    return count;
}

const char *via_word(enum via via)
{
    static const char *const words[] = {"loaded",  "rpath", "environment",
                                        "runpath", "cache", "default"};
    return words[via];
}
