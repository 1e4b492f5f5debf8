/* A hash must see its bytes in order, so the threads on one stream take turns: each claims the next
 * range, inflates it into its own buffer, waits until everything before it is hashed, and hashes
 * it. Where the stream has checkpoints, the ranges between them are inflated side by side. Where
 * it has none, the one inflater is handed on, and one thread inflates while the other hashes. */
#include "wheel/sweep.h"

#include <pthread.h>
#include <stdlib.h>

#include "patcher/base/memory.h"
#include "wheel/inflater.h"

enum {
    THREAD_LIMIT = 16,        /* bounds the memory; the largest member sets the time by then */
    BUFFER_BUDGET = 64 << 20, /* for all threads together */
    LONE_PIECE = 256 << 10,   /* stays in the processor's cache from inflating to hashing */
    HANDED_PIECE = 2 << 20,   /* makes up for the time it takes to wake the other thread */
    WORTH_JOINING = 4 << 20,
    HANDED_CREW = 2,
    SIDE_BY_SIDE_CREW = 4, /* that many inflaters keep one hash busy */
};

/* A stream in progress. */
struct lane {
    struct lane *next;
    const struct sweep_job *job;
    struct inflater *handed; /* NULL where ranges are inflated side by side */
    /* Under the lock. */
    unsigned crew;
    bool inflating, all_claimed;
    uint64_t claimed, hashed;
    /* For the thread whose turn it is. */
    struct hasher hasher;
    void *other_hasher;
    struct sweep_result result;
};

struct sweep {
    const struct sweep_job *jobs;
    size_t count;
    sweep_handler *handle;
    void *context;
    const struct workers *workers;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t started;
    size_t failed_at; /* `count` while nothing has failed; only the jobs before it go on */
    struct lane *lanes;
    struct error err;
};

/* What one thread is doing. */
struct hand {
    struct sweep *sweep;
    struct lane *lane;
    uint64_t start, end;
    size_t piece;
    uint8_t *buffer;
    size_t capacity;
    struct error err;
};

static int largest_first(const void *left, const void *right)
{
    const struct sweep_job *a = left;
    const struct sweep_job *b = right;
    if (a->stream->size != b->stream->size)
        return a->stream->size > b->stream->size ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

struct sweep *sweep_open(struct sweep_job *jobs, size_t count, sweep_handler *handle, void *context,
                         const struct workers *workers)
{
    if (count)
        qsort(jobs, count, sizeof *jobs, largest_first);
    struct sweep *sweep = memory_alloc(1, sizeof *sweep);
    *sweep = (struct sweep){jobs, count, handle, context, workers, .failed_at = count};
    pthread_mutex_init(&sweep->lock, NULL);
    pthread_cond_init(&sweep->changed, NULL);
    return sweep;
}

size_t sweep_thread_count(const struct sweep *sweep)
{
    return MIN_OF(MAX_OF(sweep->workers->jobs, 1U), (unsigned)THREAD_LIMIT);
}

static bool goes_on(const struct sweep *sweep, const struct lane *lane)
{
    return lane->job < sweep->jobs + sweep->failed_at;
}

static struct lane *start_lane(struct sweep *sweep)
{
    const struct sweep_job *job = &sweep->jobs[sweep->started++];
    struct lane *lane = memory_alloc(1, sizeof *lane);
    *lane = (struct lane){.next = sweep->lanes, .job = job};
    if (job->spacing)
        lane->handed = inflater_open_indexing(job->stream, decoder_fastest(), job->spacing);
    else if (job->stream->checkpoint_count == 0)
        lane->handed = inflater_open(job->stream, decoder_fastest());
    hasher_start(&lane->hasher);
    if (job->other_hash) {
        lane->other_hasher = memory_alloc(1, job->other_hash->context_size);
        job->other_hash->init(lane->other_hasher);
    }
    sweep->lanes = lane;
    return lane;
}

static struct lane *choose_lane(struct sweep *sweep)
{
    if (sweep->started < sweep->failed_at)
        return start_lane(sweep);
    struct lane *neediest = NULL;
    uint64_t most = WORTH_JOINING;
    for (struct lane *lane = sweep->lanes; lane; lane = lane->next) {
        uint64_t left = lane->job->stream->size - lane->claimed;
        bool has_room = lane->crew < (lane->handed ? HANDED_CREW : SIDE_BY_SIDE_CREW);
        if (has_room && goes_on(sweep, lane) && left > most) {
            neediest = lane;
            most = left;
        }
    }
    return neediest;
}

static void leave_lane(struct sweep *sweep, struct lane *lane)
{
    if (--lane->crew)
        return;
    struct lane **link = &sweep->lanes;
    while (*link != lane)
        link = &(*link)->next;
    *link = lane->next;
    inflater_close(lane->handed);
    free(lane->other_hasher);
    free(lane);
    pthread_cond_broadcast(&sweep->changed);
}

static bool claim_range(struct hand *hand)
{
    struct sweep *sweep = hand->sweep;
    struct lane *lane = hand->lane;
    const struct stream *stream = lane->job->stream;
    while (lane->inflating && goes_on(sweep, lane))
        pthread_cond_wait(&sweep->changed, &sweep->lock);
    if (lane->all_claimed || !goes_on(sweep, lane))
        return false;

    size_t shared_piece = lane->handed ? HANDED_PIECE : BUFFER_BUDGET / sweep_thread_count(sweep);
    hand->piece = lane->crew > 1 ? shared_piece : LONE_PIECE;
    hand->start = lane->claimed;
    hand->end = lane->handed ? MIN_OF(hand->start + hand->piece, stream->size)
                             : stream_next_checkpoint(stream, hand->start);
    lane->claimed = hand->end;
    lane->all_claimed = hand->end == stream->size;
    lane->inflating = lane->handed != NULL;
    return true;
}

static bool inflate_piece(struct hand *hand, struct inflater *inflater, size_t length)
{
    struct lane *lane = hand->lane;
    if (length > hand->capacity || !hand->buffer) {
        free(hand->buffer);
        hand->capacity = MAX_OF(length + length / 4, (size_t)LONE_PIECE);
        hand->buffer = memory_resize(NULL, hand->capacity, 1);
    }
    bool ok = inflater_read(inflater, hand->buffer, length, &hand->err)
           && (inflater_offset(inflater) < lane->job->stream->size
               || inflater_finish(inflater, &lane->result.packed_size, &hand->err));
    return ok || error_prefix(&hand->err, "%s", lane->job->name);
}

/* Hands the inflater on, and waits until the bytes before `offset` are hashed. */
static bool await_turn(struct sweep *sweep, struct lane *lane, uint64_t offset)
{
    pthread_mutex_lock(&sweep->lock);
    lane->inflating = false;
    if (lane->crew > 1)
        pthread_cond_broadcast(&sweep->changed);
    while (lane->hashed != offset && goes_on(sweep, lane))
        pthread_cond_wait(&sweep->changed, &sweep->lock);
    bool wanted = goes_on(sweep, lane);
    pthread_mutex_unlock(&sweep->lock);
    return wanted;
}

static void hash_piece(struct hand *hand, uint64_t offset, size_t length)
{
    struct sweep *sweep = hand->sweep;
    struct lane *lane = hand->lane;
    if (offset == 0)
        memcpy(lane->result.head, hand->buffer, MIN_OF(length, sizeof lane->result.head));
    lane->result.crc = decoder_fastest()->crc(lane->result.crc, hand->buffer, length);
    hasher_feed(&lane->hasher, hand->buffer, length);
    if (lane->other_hasher)
        lane->job->other_hash->update(lane->other_hasher, length, hand->buffer);
    workers_advance(sweep->workers, length);

    pthread_mutex_lock(&sweep->lock);
    lane->hashed += length;
    if (lane->crew > 1)
        pthread_cond_broadcast(&sweep->changed);
    pthread_mutex_unlock(&sweep->lock);
}

static bool report(struct hand *hand)
{
    struct lane *lane = hand->lane;
    lane->result.digest = hasher_finish(&lane->hasher);
    if (lane->other_hasher)
        lane->result.other_hash = record_hash_finish(lane->job->other_hash, lane->other_hasher);
    return hand->sweep->handle(hand->sweep->context, lane->job, &lane->result, &hand->err);
}

/* Also false, with no error of its own, once the lane is given up. */
static bool work_on_range(struct hand *hand)
{
    struct lane *lane = hand->lane;
    const struct stream *stream = lane->job->stream;
    struct inflater *own = lane->handed ? NULL : inflater_open(stream, decoder_fastest());
    if (own)
        inflater_jump(own, stream_checkpoint_before(stream, hand->start));
    bool ok;
    uint64_t offset = hand->start;
    do {
        size_t length = (size_t)MIN_OF(hand->end - offset, (uint64_t)hand->piece);
        ok = inflate_piece(hand, own ? own : lane->handed, length)
          && await_turn(hand->sweep, lane, offset);
        if (ok)
            hash_piece(hand, offset, length);
        offset += length;
    } while (ok && offset < hand->end);
    inflater_close(own);
    return ok && (hand->end < stream->size || report(hand));
}

static void work_on_lane(struct hand *hand)
{
    struct sweep *sweep = hand->sweep;
    while (claim_range(hand)) {
        pthread_mutex_unlock(&sweep->lock);
        bool ok = work_on_range(hand);
        pthread_mutex_lock(&sweep->lock);
        if (!ok && goes_on(sweep, hand->lane)) {
            sweep->failed_at = (size_t)(hand->lane->job - sweep->jobs);
            sweep->err = hand->err;
            pthread_cond_broadcast(&sweep->changed);
        }
    }
}

void sweep_help(struct sweep *sweep)
{
    struct hand hand = {.sweep = sweep};
    pthread_mutex_lock(&sweep->lock);
    for (hand.lane = choose_lane(sweep); hand.lane; hand.lane = choose_lane(sweep)) {
        hand.lane->crew++;
        work_on_lane(&hand);
        leave_lane(sweep, hand.lane);
    }
    pthread_mutex_unlock(&sweep->lock);
    free(hand.buffer);
}

bool sweep_finish(struct sweep *sweep, struct error *err)
{
    sweep_help(sweep);
    pthread_mutex_lock(&sweep->lock);
    while (sweep->lanes)
        pthread_cond_wait(&sweep->changed, &sweep->lock);
    bool ok = sweep->failed_at == sweep->count;
    if (!ok)
        *err = sweep->err;
    pthread_mutex_unlock(&sweep->lock);
    return ok;
}

void sweep_cancel(struct sweep *sweep)
{
    pthread_mutex_lock(&sweep->lock);
    sweep->failed_at = 0;
    error_format(&sweep->err, "cancelled");
    pthread_cond_broadcast(&sweep->changed);
    pthread_mutex_unlock(&sweep->lock);
}

void sweep_close(struct sweep *sweep)
{
    pthread_cond_destroy(&sweep->changed);
    pthread_mutex_destroy(&sweep->lock);
    free(sweep);
}

static bool help(void *sweep, size_t index, struct error *err)
{
    (void)index, (void)err;
    sweep_help(sweep);
    return true;
}

bool sweep_run(struct sweep_job *jobs, size_t count, sweep_handler *handle, void *context,
               const struct workers *workers, struct error *err)
{
    struct sweep *sweep = sweep_open(jobs, count, handle, context, workers);
    bool ok = workers_run(workers, sweep_thread_count(sweep), help, sweep, err)
           && sweep_finish(sweep, err);
    sweep_close(sweep);
    return ok;
}
