/* The first pass over a wheel: every check of the input, and the checkpoints for what follows. */
#include <assert.h>
#include <stdlib.h>

#include "wheel/state.h"
#include "wheel/wheel.h"
#include "wheel/zip/hashing.h"
#include "wheel/zip/stream_source.h"

/* A checkpoint costs WINDOW_SIZE bytes. A read at a random offset inflates half the spacing. */
enum {
    CHECKPOINTS_PER_WHEEL = 2048,
    CHECKPOINTS_PER_MEMBER = 16,
    CLOSEST_SPACING = 256 << 10,
    WIDEST_SPACING = 3 << 20, /* unless the wheel's share of checkpoints would not last */
};

struct scan {
    struct wheel *wheel;
    const char *magic;
    member_visitor *visit;
    void *context;
};

static uint64_t spacing_for(uint64_t member_size, uint64_t wheel_size)
{
    uint64_t spacing = MAX_OF(member_size / CHECKPOINTS_PER_MEMBER, CLOSEST_SPACING);
    return MAX_OF(MIN_OF(spacing, WIDEST_SPACING), wheel_size / CHECKPOINTS_PER_WHEEL);
}

static bool hash_matches(const struct record_hash *listed, const struct hash_result *result)
{
    if (listed->algorithm == &nettle_sha256)
        return memcmp(listed->bytes, result->digest.bytes, sizeof result->digest.bytes) == 0;
    struct record_hash actual = record_hash_finish(listed->algorithm, result->other_hasher);
    return memcmp(listed->bytes, actual.bytes, listed->algorithm->digest_size) == 0;
}

static bool visit_member(const struct scan *scan, const struct hash_job *job, struct error *err)
{
    struct source source;
    stream_open_source(job->stream, &source);
    bool ok = scan->visit(scan->context, job->index, &source, err);
    source_close(&source);
    return ok;
}

static bool check_member(void *context, const struct hash_job *job,
                         const struct hash_result *result, struct error *err)
{
    const struct scan *scan = context;
    struct wheel_state *state = scan->wheel->state;
    struct member_state *member = &state->members[job->index];
    if (!entry_check_crc(&state->archive.entries[job->index], result->crc, err))
        return error_prefix(err, "%s", job->name);
    member->digest = result->digest;
    if (member->listed)
        member->row_is_right = hash_matches(member->listed, result);
    /* Bytes after the end of a deflate stream derail a reader that streams the archive. */
    member->has_slack = result->packed_size < job->stream->packed_size;
    job->stream->packed_size = result->packed_size;

    if (job->stream->size >= sizeof result->head && wheel_member_is_hashed(scan->wheel, job->index)
        && memcmp(result->head, scan->magic, sizeof result->head) == 0)
        return visit_member(scan, job, err);
    stream_drop_checkpoints(job->stream);
    return true;
}

static void gather_findings(struct wheel *wheel)
{
    struct wheel_state *state = wheel->state;
    for (size_t i = 0; i < wheel->member_count; i++) {
        bool needs_row = wheel_member_is_hashed(wheel, i) || i == state->record_index;
        if (needs_row && !state->members[i].row_is_right)
            LIST_PUSH(&state->arena, &wheel->stale_rows, wheel->members[i].name);
        if (state->members[i].has_slack)
            wheel->needs_repacking = true;
    }
    if (state->record_index == NO_MEMBER)
        LIST_PUSH(&state->arena, &wheel->stale_rows, state->record_name);
    LIST_EACH (name, &wheel->gone_files)
        LIST_PUSH(&state->arena, &wheel->stale_rows, *name);
}

bool wheel_scan(struct wheel *wheel, const char *magic, member_visitor *visit, void *context,
                const struct workers *workers, struct error *err)
{
    struct wheel_state *state = wheel->state;
    assert(!state->scanned);
    if (!input_begin(&state->input, err))
        return false;
    struct hash_job *jobs = memory_alloc(wheel->member_count, sizeof *jobs);
    for (size_t i = 0; i < wheel->member_count; i++) {
        struct entry *entry = &state->archive.entries[i];
        const struct record_hash *listed = state->members[i].listed;
        jobs[i] = (struct hash_job){
            &entry->stream,
            entry->name,
            i,
            spacing_for(entry->stream.size, state->unpacked_size),
            listed && listed->algorithm != &nettle_sha256 ? listed->algorithm : NULL,
            wheel->watcher};
    }
    workers_begin(workers, "reading", wheel->path, state->unpacked_size);
    struct scan scan = {wheel, magic, visit, context};
    state->scanned = hashing_run(jobs, wheel->member_count, check_member, &scan, workers, err);
    free(jobs);
    input_end(&state->input);
    if (!state->scanned)
        return error_prefix(err, "%s", wheel->path);
    gather_findings(wheel);
    return true;
}
