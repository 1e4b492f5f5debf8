/* The history of a file is walked from the newest entry to the oldest, starting with what is on
 * disk. An entry is taken back if it left exactly the state reached so far: those bytes, or no
 * file. The others were never carried out, have been taken back, or were overtaken by an installer.
 */
#include "patcher/apply/undo_step.h"

#include <errno.h>

#include "elfedit/facts.h"
#include "patcher/apply/installed_record.h"
#include "patcher/apply/replacement.h"
#include "patcher/base/file.h"
#include "patcher/base/text.h"
#include "wheel/metadata/record.h"

struct walk {
    struct undo_step *step;
    struct original original;
    bool is_present; /* in the state reached so far */
    bool has_moved;
    bool is_hashed;
    struct digest digest;
    bool misses_a_file; /* a removal could not be taken back */
};

bool undo_step_look(struct undo_step *step, struct error *err)
{
    struct stat status;
    if (lstat(step->path, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == ENAMETOOLONG
            || error_set_errno(err, "%s", step->path);
    step->action = UNDO_SKIP;
    if (stat(step->path, &status) == 0 && S_ISREG(status.st_mode))
        step->seen = status;
    return true;
}

static bool has_old_size_and_time(const struct undo_step *step, const struct journal_entry *entry)
{
    return entry->kind != JOURNAL_NEW_FILE && entry->old_size == (uint64_t)step->seen.st_size
        && entry->former.modified.tv_sec == step->seen.st_mtim.tv_sec
        && entry->former.modified.tv_nsec == step->seen.st_mtim.tv_nsec;
}

/* Only the report depends on this: either way the file is left as it is. */
static bool looks_as_before(const struct undo_step *step)
{
    LIST_EACH (event, &step->history)
        if (has_old_size_and_time(step, (*event)->entry))
            return true;
    return false;
}

static bool state_equals(struct walk *walk, uint64_t size, const struct digest *digest,
                         bool *equals, struct error *err)
{
    struct revision revision = {&walk->original, walk->step->kept, &walk->step->patch};
    *equals = false;
    if (!walk->is_present || revision_size(&revision) != size)
        return true;
    if (!walk->is_hashed && !revision_digest(&revision, &walk->digest, err))
        return false;
    walk->is_hashed = true;
    *equals = digest_equal(&walk->digest, digest);
    return true;
}

static void take_back_edit(struct undo_step *step, const struct journal_entry *entry)
{
    if (step->is_stored)
        buffer_truncate(&step->patch.tail, (size_t)entry->old_size);
    else
        step->kept = entry->old_size;
    LIST_EACH (range, &entry->ranges) {
        if (step->is_stored)
            memcpy(step->patch.tail.data + range->offset, range->bytes.data, range->bytes.size);
        else
            patch_overwrite(&step->patch, range->offset, range->bytes.data, range->bytes.size);
    }
}

static void take_back(struct walk *walk, const struct undo_event *event)
{
    struct undo_step *step = walk->step;
    const struct journal_entry *entry = event->entry;
    walk->has_moved = true;
    walk->is_hashed = false;
    walk->is_present = entry->kind != JOURNAL_NEW_FILE;
    step->former = &entry->former;
    if (entry->kind == JOURNAL_EDIT) {
        take_back_edit(step, entry);
        return;
    }
    patch_release(&step->patch);
    buffer_append(&step->patch.tail, entry->content.data, entry->content.size);
    step->kept = 0;
    step->is_stored = true;
    if (entry->kind == JOURNAL_REMOVAL)
        step->removal = event;
}

static bool try_event(struct walk *walk, const struct undo_event *event, struct error *err)
{
    const struct journal_entry *entry = event->entry;
    bool applies = !walk->is_present && event->is_intact;
    if (entry->kind != JOURNAL_REMOVAL) {
        if (!state_equals(walk, entry->size, &entry->digest, &applies, err))
            return false;
    } else if (!walk->is_present) {
        walk->misses_a_file = !applies && !event->is_obsolete;
    }
    if (entry->kind == JOURNAL_NEW_FILE && !applies)
        walk->misses_a_file = false; /* it was a repair's own */
    if (applies && event->doubt)
        return error_set(err, "%s; undo needs it to tell whose %s is", event->doubt,
                         walk->step->path);
    if (applies)
        take_back(walk, event);
    return true;
}

/* A removed file that is back, with its time, may have the very bytes of one that a later repair
 * added. So the walk starts behind that removal. */
static bool find_start(struct walk *walk, size_t *start, struct error *err)
{
    const struct undo_step *step = walk->step;
    for (*start = step->history.count; *start; --*start) {
        const struct journal_entry *entry = step->history.items[*start - 1]->entry;
        if (entry->kind != JOURNAL_REMOVAL || !has_old_size_and_time(step, entry))
            continue;
        struct digest digest = digest_of(entry->content);
        bool is_back;
        if (!state_equals(walk, entry->old_size, &digest, &is_back, err))
            return false;
        if (is_back)
            break;
    }
    return true;
}

static enum undo_action action_of(const struct walk *walk)
{
    if (walk->has_moved && walk->is_present)
        return UNDO_RESTORE;
    if (walk->original.is_open && walk->has_moved)
        return UNDO_REMOVE;
    if (walk->original.is_open)
        return looks_as_before(walk->step) ? UNDO_NOTHING : UNDO_SKIP;
    return walk->misses_a_file ? UNDO_SKIP : UNDO_NOTHING;
}

bool undo_step_judge_file(struct undo_step *step, struct error *err)
{
    struct walk walk = {.step = step, .is_present = S_ISREG(step->seen.st_mode)};
    if (step->history.count == 0 || (step->action == UNDO_SKIP && !walk.is_present))
        return true;
    step->kept = (uint64_t)step->seen.st_size;
    size_t start = 0;
    bool ok = (!walk.is_present || original_open(&walk.original, step->path, &step->seen, err))
           && find_start(&walk, &start, err);
    for (size_t i = start; ok && i < step->history.count; i++)
        ok = try_event(&walk, step->history.items[i], err);
    step->action = action_of(&walk);
    original_close(&walk.original);
    return ok;
}

static bool has_digest(const struct buffer *text, const struct digest *expected)
{
    struct digest digest = digest_of(buffer_slice(text));
    return digest_equal(&digest, expected);
}

/* Returns whether any is. */
static bool find_intact_events(const struct undo_step *step)
{
    struct buffer text = {0};
    bool any = false;
    buffer_append(&text, step->patch.tail.data, step->patch.tail.size);
    LIST_EACH (item, &step->history) {
        struct undo_event *event = *item;
        const struct journal_entry *entry = event->entry;
        if (!has_digest(&text, &entry->digest)) {
            installed_record_revert(&text, &entry->rows, &(struct map){0});
            struct buffer whole = {0};
            buffer_append(&whole, text.data, text.size);
            if (installed_record_put_back(&whole, &entry->rows)
                && has_digest(&whole, &entry->digest))
                installed_record_put_back(&text, &entry->rows);
            buffer_release(&whole);
        }
        event->is_intact = has_digest(&text, &entry->digest);
        any |= event->is_intact;
    }
    buffer_release(&text);
    return any;
}

bool undo_step_read_record(struct undo_step *step, struct error *err)
{
    struct buffer *text = &step->patch.tail;
    if (!undo_step_look(step, err))
        return false;
    if (step->action == UNDO_NOTHING || step->history.count == 0)
        return true;
    step->action = UNDO_NOTHING;
    /* An earlier release changed whatever had the name. Its own changes can be taken back. */
    return file_read_all(step->path, METADATA_SIZE_LIMIT, text, err)
        && (find_intact_events(step)
            || installed_record_check(step->path, buffer_slice(text), err));
}

void undo_step_judge_record(struct undo_step *step, const struct map *staying)
{
    struct buffer *text = &step->patch.tail;
    if (!S_ISREG(step->seen.st_mode))
        return;
    LIST_EACH (event, &step->history) {
        const struct journal_entry *entry = (*event)->entry;
        if (has_digest(text, &entry->digest))
            continue;
        bool changed = installed_record_revert(text, &entry->rows, staying);
        changed |= (*event)->is_intact && installed_record_put_back(text, &entry->rows);
        if (changed) {
            step->action = UNDO_RESTORE;
            step->former = has_digest(text, &entry->digest) ? &entry->former : NULL;
        }
    }
}

struct undo_effect undo_step_effect(const struct undo_step *step)
{
    struct arena scratch = {0};
    struct source file = {0};
    struct source restored = {0};
    struct object_facts now;
    struct object_facts then;
    struct error ignored;
    struct undo_effect effect = {0};
    if (source_open_file(&file, step->path, &ignored)) {
        struct source kept = file;
        kept.size = MIN_OF(file.size, step->kept);
        patch_open_source(&restored, &kept, &step->patch);
        if (object_facts_read(&now, &file, &scratch, &ignored)
            && object_facts_read(&then, &restored, &scratch, &ignored))
            effect = (struct undo_effect){.search_path = !text_equal(now.rpath, then.rpath)
                                                      || !text_equal(now.runpath, then.runpath),
                                          .stack = now.stack != then.stack};
        source_close(&restored);
    }
    source_close(&file);
    arena_release(&scratch);
    return effect;
}
