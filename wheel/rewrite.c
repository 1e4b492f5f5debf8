/* The second pass. Patched members are spliced first, which gives their sizes and CRCs. Then one
 * thread writes the archive while the others compress the new files, and inflate the spliced
 * streams for RECORD's hashes. That also proves each splice: its content must have the CRC that was
 * worked out from the patch. */
#include "wheel/rewrite.h"

#include <assert.h>
#include <stdlib.h>

#include "patcher/base/staged_file.h"
#include "wheel/manifest.h"
#include "wheel/metadata/ascii.h"
#include "wheel/packed_files.h"
#include "wheel/state.h"
#include "wheel/zip/hashing.h"
#include "wheel/zip/sink.h"
#include "wheel/zip/splice.h"

enum { SPOOL_BUDGET = 16 << 20, SPLICE_THREAD_LIMIT = 8 };

struct rewrite {
    const struct wheel *wheel;
    const struct workers *workers;
    const struct staged_file *output;
    struct patched_members patched;
    struct spool *spool;
    struct manifest manifest;
    struct compression *compression;
    struct hashing *hashing;
    bool hashing_failed;
    struct buffer record;
    struct arena arena;
};

static bool patch_is_empty(const struct patch *patch)
{
    return patch->count == 0 && patch->tail.size == 0;
}

bool wheel_rewrite_changes_bytes(const struct wheel *wheel, const struct wheel_changes *changes)
{
    LIST_EACH (member, &changes->patches)
        if (!patch_is_empty(member->patch))
            return true;
    struct buffer new_text = {0};
    manifest_edit_wheel_file(wheel, changes, &new_text);
    bool edited = !ascii_same(buffer_slice(&wheel->state->wheel_text), buffer_slice(&new_text));
    buffer_release(&new_text);
    return edited || changes->additions.count || changes->removals.count || changes->moves.count
        || manifest_changes_times(wheel, changes) || changes->new_requirements.count
        || wheel->stale_rows.count || wheel->needs_repacking;
}

/* The tail is most of what a splice compresses. */
static int longest_tail_first(const void *left, const void *right)
{
    const struct patched_member *a = left;
    const struct patched_member *b = right;
    if (a->patch->tail.size != b->patch->tail.size)
        return a->patch->tail.size > b->patch->tail.size ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static bool splice_member(void *context, size_t index, struct error *err)
{
    struct rewrite *rewrite = context;
    struct patched_member *member = &rewrite->patched.items[index];
    const struct entry *entry = &rewrite->wheel->state->archive.entries[member->index];
    member->crc = entry->crc;
    return splice_apply(&member->stream, &member->crc, &entry->stream, member->patch,
                        rewrite->spool, err)
        || error_prefix(err, "%s: %s", rewrite->wheel->path, entry->name);
}

static bool splice_members(struct rewrite *rewrite, const struct wheel_changes *changes,
                           struct error *err)
{
    struct patched_members *patched = &rewrite->patched;
    LIST_EACH (change, &changes->patches)
        if (!patch_is_empty(change->patch))
            LIST_PUSH(&rewrite->arena, patched,
                      (struct patched_member){.index = change->index, .patch = change->patch});
    if (patched->count)
        qsort(patched->items, patched->count, sizeof *patched->items, longest_tail_first);
    struct workers splicers = {.jobs =
                                   MIN_OF(rewrite->workers->jobs, (unsigned)SPLICE_THREAD_LIMIT)};
    return workers_run(&splicers, patched->count, splice_member, rewrite, err);
}

static bool take_digest(void *context, const struct hash_job *job, const struct hash_result *result,
                        struct error *err)
{
    struct rewrite *rewrite = context;
    struct patched_member *member = &rewrite->patched.items[job->index];
    member->digest = result->digest;
    return (result->crc == member->crc && result->packed_size == member->stream.packed_size)
        || error_set(err, "%s: the patched member does not unpack to what was planned", job->name);
}

static struct hashing *start_hashing(struct rewrite *rewrite)
{
    struct patched_members *patched = &rewrite->patched;
    struct hash_job *jobs = arena_alloc(&rewrite->arena, patched->count, sizeof *jobs);
    for (size_t i = 0; i < patched->count; i++)
        jobs[i] = (struct hash_job){.stream = &patched->items[i].stream,
                                    .name = rewrite->wheel->members[patched->items[i].index].name,
                                    .index = i};
    return hashing_open(jobs, patched->count, take_digest, rewrite, rewrite->workers);
}

/* The writing thread gets here when only RECORD is left, and helps with the rest of the hashes. */
static bool produce_record(void *context, struct output_member *record, struct error *err)
{
    struct rewrite *rewrite = context;
    rewrite->hashing_failed = !hashing_finish(rewrite->hashing, err);
    if (rewrite->hashing_failed)
        return false;
    manifest_write_record(&rewrite->manifest, &rewrite->record);
    record->content = buffer_slice(&rewrite->record);
    return true;
}

static bool write_or_hash(void *context, size_t thread, struct error *err)
{
    struct rewrite *rewrite = context;
    if (thread > 0) {
        compression_help(rewrite->compression);
        hashing_help(rewrite->hashing);
        return true;
    }
    if (archive_write(rewrite->output->fd, &rewrite->manifest.members, rewrite->workers, err))
        return true;
    compression_cancel(rewrite->compression);
    hashing_cancel(rewrite->hashing);
    if (rewrite->manifest.new_file_failed)
        return false;
    return error_prefix(err, "%s",
                        rewrite->hashing_failed ? rewrite->wheel->path : rewrite->output->path);
}

static uint64_t work_to_do(const struct rewrite *rewrite)
{
    uint64_t total = 0;
    LIST_EACH (member, &rewrite->patched)
        total += member->stream.size;
    LIST_EACH (output, &rewrite->manifest.members)
        if (output->stream && output->stream->size)
            total += output->produce ? output->stream->size : output->stream->packed_size;
    return total;
}

static bool write_archive(struct rewrite *rewrite, const struct wheel_changes *changes,
                          struct error *err)
{
    if (!manifest_make(&rewrite->manifest, rewrite->wheel, changes, &rewrite->patched,
                       rewrite->compression, err))
        return false;
    struct output_member *record =
        &rewrite->manifest.members.items[rewrite->manifest.members.count - 1];
    record->produce = produce_record;
    record->context = rewrite;

    workers_begin(rewrite->workers, "writing", rewrite->output->path, work_to_do(rewrite));
    rewrite->hashing = start_hashing(rewrite);
    bool ok = workers_run(rewrite->workers, hashing_thread_count(rewrite->hashing), write_or_hash,
                          rewrite, err);
    hashing_close(rewrite->hashing);
    return ok;
}

static bool write_changed(const struct wheel *wheel, const struct wheel_changes *changes,
                          const struct staged_file *output, const struct workers *workers,
                          struct error *err)
{
    struct rewrite rewrite = {.wheel = wheel,
                              .workers = workers,
                              .output = output,
                              .spool = spool_open(output->path, SPOOL_BUDGET)};
    rewrite.compression = compression_open(
        changes->packed ? packed_files_spool(changes->packed, output->path) : rewrite.spool,
        workers);
    if (changes->compression_level)
        compression_set_level(rewrite.compression, *changes->compression_level);
    bool ok = splice_members(&rewrite, changes, err) && write_archive(&rewrite, changes, err);
    LIST_EACH (member, &rewrite.patched)
        stream_release(&member->stream);
    buffer_release(&rewrite.record);
    manifest_release(&rewrite.manifest);
    compression_close(rewrite.compression);
    spool_close(rewrite.spool);
    arena_release(&rewrite.arena);
    return ok;
}

static bool write_copy(const struct wheel *wheel, const struct staged_file *output,
                       const struct workers *workers, struct error *err)
{
    uint64_t size = (uint64_t)wheel->state->input.status.st_size;
    workers_begin(workers, "writing", output->path, size);
    return sink_copy_file(wheel->state->input.fd, output->fd, size, workers, err)
        || error_prefix(err, "%s", output->path);
}

static bool is_the_input(const struct input *input, const char *path)
{
    struct stat now;
    struct stat status;
    return fstat(input->fd, &now) == 0 && lstat(path, &status) == 0 && status.st_dev == now.st_dev
        && status.st_ino == now.st_ino;
}

/* Done before any byte is written, so that a private wheel is never readable by others. */
static bool inherit_mode(const struct staged_file *file, struct error *err)
{
    struct stat old;
    struct stat new;
    if (stat(file->path, &old) != 0 || !S_ISREG(old.st_mode))
        return true;
    /* Some file systems give every file one mode, and refuse to set even that. */
    return (fstat(file->fd, &new) == 0 && new.st_mode == old.st_mode)
        || fchmod(file->fd, old.st_mode & 07777) == 0
        || error_set_errno(err, "%s: cannot keep its mode", file->path);
}

/* Unchanged members are copied on the word of the first pass, so the input must be as it was. */
static bool write_output(const struct wheel *wheel, const struct wheel_changes *changes,
                         const char *output, const struct workers *workers, struct error *err)
{
    struct input *input = &wheel->state->input;
    if (!input_check_unchanged(input, err))
        return false;
    bool changed = wheel_rewrite_changes_bytes(wheel, changes);
    if (!changed && is_the_input(input, output))
        return true;
    struct staged_file file = {0};
    bool ok = staged_file_open(&file, output, err) && inherit_mode(&file, err)
           && (changed ? write_changed(wheel, changes, &file, workers, err)
                       : write_copy(wheel, &file, workers, err))
           && input_check_unchanged(input, err) && staged_file_commit(&file, err);
    staged_file_release(&file);
    if (ok)
        input_keep_if_replaced(input);
    return ok;
}

bool wheel_rewrite(const struct wheel *wheel, const struct wheel_changes *changes,
                   const char *output, const struct workers *workers, struct error *err)
{
    assert(wheel->state->scanned);
    if (!input_begin(&wheel->state->input, err))
        return false;
    bool ok = write_output(wheel, changes, output, workers, err);
    input_end(&wheel->state->input);
    return ok;
}
