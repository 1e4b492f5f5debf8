#include "patcher/report/outcome.h"

#include "patcher/base/path.h"
#include "patcher/base/text.h"

/* The finding, as it reads for a target that holds some of its files but does not list them. */
static struct finding seen_from(const struct target *target, struct finding finding,
                                struct arena *arena)
{
    struct subjects all = finding.subjects;
    bool covers_root = finding.root && target_covers(target, finding.root);
    finding.target = target;
    finding.subjects = (struct subjects){0};
    LIST_EACH (subject, &all) {
        if (subject->file && target_covers(target, subject->file))
            LIST_PUSH(arena, &finding.subjects,
                      (struct subject){subject->file, path_relative(arena, target->root,
                                                                    subject->file->disk_path)});
        else if (subject->file && covers_root)
            finding_add_file(&finding, subject->file, arena);
    }
    return finding;
}

void outcome_take_findings(struct outcome *outcome, const struct findings *findings,
                           struct arena *arena)
{
    const struct target *target = outcome->target;
    LIST_EACH (item, findings) {
        if ((*item)->target == target) {
            findings_add(&outcome->findings, *item, arena);
        } else if (target->files_in_others && !(*item)->fixed) {
            struct finding finding = seen_from(target, **item, arena);
            if (finding.subjects.count)
                findings_add(&outcome->findings, &finding, arena);
        }
    }
    findings_sort(&outcome->findings, arena);
}

static struct change path_change(const struct view *view, const struct file *file)
{
    struct arena *arena = view->arena;
    const struct search_path *old = &file->search_path;
    const struct search_path *new = view_search_path(view, file);
    return (struct change){.kind = CHANGE_SEARCH_PATH,
                           .file = file->listed_name,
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

static const char *stands_for(const struct file *alias)
{
    return alias && alias->is_alias ? alias->facts.needed.items[0] : NULL;
}

static void take_file_edit(struct outcome *outcome, const struct edit *edit, struct arena *arena)
{
    if ((edit->kind == EDIT_RENAME_NEED || edit->kind == EDIT_ADD_NEED) && !edit->file->is_bundled)
        add_change(outcome, CHANGE_NEEDED, edit->file->listed_name, edit->text, edit->value, arena);
    else if (edit->kind == EDIT_STRIP)
        add_change(outcome, CHANGE_STRIPPED, edit->file->listed_name, NULL, "stripped", arena);
}

static void take_release_edit(struct outcome *outcome, const struct edit *edit, struct arena *arena)
{
    const struct wheel *wheel = &outcome->target->wheel;
    if (edit->kind == EDIT_ADD_DOCUMENT)
        add_change(outcome, CHANGE_SBOM, edit->text, NULL, "added", arena);
    else if (edit->kind == EDIT_ADD_DATA || edit->kind == EDIT_ADD_LICENCE)
        add_change(outcome, edit->kind == EDIT_ADD_DATA ? CHANGE_ADDED : CHANGE_LICENCE, edit->text,
                   edit->value, "added", arena);
    else if (edit->kind == EDIT_ADD_REQUIREMENT)
        add_change(outcome, CHANGE_REQUIREMENT, path_join(arena, wheel->dist_info, "METADATA"),
                   NULL, edit->text, arena);
    else if (edit->kind == EDIT_RETAG)
        add_change(outcome, CHANGE_TAG, path_join(arena, wheel->dist_info, "WHEEL"),
                   strings_join(arena, &wheel->name.platforms, "."), edit->text, arena);
}

void outcome_take_changes(struct outcome *outcome, const struct products *products)
{
    const struct view *view = products->view;
    struct arena *arena = view->arena;
    LIST_EACH (product, products) {
        const struct file *file = product->file;
        if (file->target != outcome->target)
            continue;
        if (product->kind == PRODUCT_NEW_FILE)
            add_change(outcome, CHANGE_ALIAS, file->listed_name, stands_for(product->replaced),
                       stands_for(file), arena);
        else if (product->kind == PRODUCT_REMOVAL)
            add_change(outcome, CHANGE_ALIAS, file->listed_name, stands_for(file), "removed",
                       arena);
        else if (file->is_given)
            add_change(outcome, CHANGE_ADDED, file->listed_name, file->disk_path, "added", arena);
        else if (file->moved_from)
            add_change(outcome, CHANGE_MOVED, file->listed_name, file->moved_from->listed_name,
                       "moved", arena);
        else if (file->is_bundled)
            LIST_PUSH(arena, &outcome->changes,
                      (struct change){CHANGE_BUNDLED, file->listed_name, file->disk_path,
                                      file->name, .size = file->facts.size});
        else if (view_edits_search_path(view, file))
            LIST_PUSH(arena, &outcome->changes, path_change(view, file));
        if (view_clears_stack(view, file))
            add_change(outcome, CHANGE_EXECSTACK, file->listed_name, "executable", "not executable",
                       arena);
    }
    LIST_EACH (edit, &view->plan) {
        if (!edit->file)
            take_release_edit(outcome, edit, arena);
        else if (edit->file->target == outcome->target && !view_removes(view, edit->file))
            take_file_edit(outcome, edit, arena);
    }
    const struct wheel *wheel = &outcome->target->wheel;
    if (view->index.made_platlib)
        add_change(outcome, CHANGE_PURELIB, path_join(arena, wheel->dist_info, "WHEEL"), "true",
                   "false", arena);
    if (wheel->stale_rows.count || wheel->needs_repacking)
        add_change(outcome, CHANGE_RECORD, path_join(arena, wheel->dist_info, "RECORD"), NULL,
                   "rewritten", arena);
}

static const char *shown_path(const struct world *world, const struct file *file)
{
    bool is_imagined = world->site && path_inside(world->prefix, file->path);
    return is_imagined ? path_relative(world->arena, world->site, file->path) : file->path;
}

static const char *shown_name(const struct outcome *outcome, const struct world *world,
                              const struct file *file)
{
    if (file->owner && file->target == outcome->target)
        return file->listed_name;
    return file->owner && target_covers(outcome->target, file)
             ? path_relative(world->arena, outcome->target->root, file->disk_path)
             : shown_path(world, file);
}

/* NOLINTNEXTLINE(misc-no-recursion): each library is entered once, from the file that loaded it */
static void add_branches(struct outcome *outcome, const struct world *world,
                         const struct load *load, const struct loaded *requester, unsigned depth)
{
    LIST_EACH (dependency, &load->dependencies) {
        if (dependency->requester != requester)
            continue;
        struct branch branch = {
            .depth = depth,
            .needed_by = shown_name(outcome, world, requester->file),
            .name = dependency->name,
            .path = dependency->loaded ? shown_path(world, dependency->loaded->file) : NULL,
            .via = dependency->answer.via,
            .kind = dependency->kind};
        if (!dependency->answer.found) {
            struct query query = dependency_query(load, dependency);
            query.log = &branch.searched;
            search_run(load->process->ldso, &query);
        }
        LIST_PUSH(world->arena, &outcome->tree, branch);
        if (dependency->loaded && dependency->brought_it_in)
            add_branches(outcome, world, load, dependency->loaded, depth + 1);
    }
}

void outcome_take_tree(struct outcome *outcome, const struct check *check)
{
    const struct world *world = check->model->world;
    LIST_EACH (root, &check->roots) {
        const struct file *file = (*root)->file;
        if (file->target != outcome->target && !target_covers(outcome->target, file))
            continue;
        LIST_PUSH(world->arena, &outcome->tree,
                  (struct branch){.name = shown_name(outcome, world, file)});
        add_branches(outcome, world, &(*root)->load, (*root)->load.root, 1);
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
                       const struct settings *settings, struct arena *arena)
{
    add_undone(outcome, &undo->restored_paths, CHANGE_SEARCH_PATH, "restored", arena);
    add_undone(outcome, &undo->restored_stacks, CHANGE_EXECSTACK, "restored", arena);
    add_undone(outcome, &undo->put_back, CHANGE_ALIAS, "restored", arena);
    add_undone(outcome, &undo->removed, CHANGE_ALIAS, "removed", arena);
    add_undone(outcome, &undo->records, CHANGE_RECORD, "restored", arena);
    struct finding finding = {.kind = FINDING_CHANGED_SINCE_REPAIR, .target = outcome->target};
    LIST_EACH (path, &undo->skipped)
        LIST_PUSH(arena, &finding.subjects,
                  (struct subject){NULL, path_relative(arena, outcome->target->root, *path)});
    if (finding.subjects.count)
        settings_report(settings, &outcome->findings, finding, arena);
}

static void continue_from(struct outcome *outcome, const struct outcome *earlier,
                          struct arena *arena)
{
    struct outcome later = *outcome;
    outcome->status = later.status == STATUS_UNCHANGED ? earlier->status : later.status;
    outcome->changes = earlier->changes;
    LIST_EACH (change, &later.changes)
        LIST_PUSH(arena, &outcome->changes, *change);
    LIST_EACH (item, &earlier->findings) {
        struct finding finding = **item;
        finding.target = outcome->target;
        if (finding.fixed || finding.kind == FINDING_FRAGILE_EDIT)
            findings_add(&outcome->findings, &finding, arena);
    }
    findings_sort(&outcome->findings, arena);
}

void outcomes_continue(struct outcomes *outcomes, const struct outcomes *earlier,
                       struct arena *arena)
{
    LIST_EACH (outcome, outcomes)
        LIST_EACH (old, earlier)
            if (text_equal(old->target->resolved, outcome->target->resolved))
                continue_from(outcome, old, arena);
}

void outcome_tell_taken_back(struct outcome *outcome, const struct observed_import *harmed,
                             const struct settings *settings, struct arena *arena)
{
    for (size_t i = 0; i < outcome->findings.count; i++) {
        struct finding finding = *outcome->findings.items[i];
        finding.fix.kind = FIX_NONE_HARMLESS;
        finding.repairable = false;
        if (outcome->findings.items[i]->repairable && !finding.fixed)
            findings_revise(&outcome->findings, i, finding, arena);
    }
    if (harmed)
        settings_report(settings, &outcome->findings,
                        (struct finding){.kind = FINDING_REPAIR_TAKEN_BACK,
                                         .target = outcome->target,
                                         .package = harmed->name,
                                         .quote = harmed->message},
                        arena);
    findings_sort(&outcome->findings, arena);
}

void outcome_fail(struct outcome *outcome, const char *error, struct arena *arena)
{
    outcome->status = STATUS_FAILED;
    outcome->error = arena_string(arena, error);
    outcome->output = NULL;
    outcome->changes.count = 0;
}

static size_t file_count_of(const struct target *target)
{
    return target->files.count + target->files_in_others;
}

static void absorb(struct outcome *whole, const struct outcome *part, struct arena *arena)
{
    whole->status = part->status == STATUS_UNCHANGED ? whole->status : part->status;
    whole->file_count += file_count_of(part->target);
    LIST_EACH (change, &part->changes)
        LIST_PUSH(arena, &whole->changes, *change);
    LIST_EACH (observation, &part->observations)
        LIST_PUSH(arena, &whole->observations, *observation);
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
            blocks.items[blocks.count - 1].file_count = file_count_of(outcome->target);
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

bool findings_fail(const struct findings *findings, bool strict)
{
    LIST_EACH (finding, findings)
        if (!(*finding)->fixed
            && (*finding)->severity >= (strict ? SEVERITY_WARNING : SEVERITY_ERROR))
            return true;
    return false;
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
