/* A hash must see its bytes in order, so the threads on one stream take turns: each claims the next
 * range, inflates it into its own buffer, waits until everything before it is hashed, and hashes
 * it. Where the stream has checkpoints, the ranges between them are inflated side by side. Where
 * it has none, the one inflater is handed on, and one thread inflates while the other hashes. */
#include "wheel/zip/hashing.h"

#include <pthread.h>
#include <stdlib.h>

#include "patcher/base/memory.h"
#include "wheel/zip/inflater.h"

enum {
    THREAD_LIMIT = 16,        /* bounds the memory; the largest member sets the time by then */
    BUFFER_BUDGET = 64 << 20, /* for all threads together */
    LONE_PIECE = 256 << 10,   /* stays in the processor's cache from inflating to hashing */
    SHARED_PIECE = 2 << 20,   /* makes up for the time it takes to wake the other thread */
    WORTH_JOINING = 4 << 20,
    SHARED_THREADS = 2,
    SIDE_BY_SIDE_THREADS = 4, /* that many inflaters keep one hash busy */
};

/* A stream in progress. */
struct active_job {
    struct active_job *next;
    const struct hash_job *job;
    struct inflater *shared_inflater; /* NULL where ranges are inflated side by side */
    /* Under the lock. */
    unsigned threads;
    bool inflating, all_claimed;
    uint64_t claimed, hashed;
    /* For the thread whose turn it is. */
    struct hasher hasher;
    void *other_hasher;
    struct hash_result result;
};

struct hashing {
    const struct hash_job *jobs;
    size_t count;
    hash_handler *handle;
    void *context;
    const struct workers *workers;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t started;
    size_t failed_at; /* `count` while nothing has failed; only the jobs before it go on */
    struct active_job *active_jobs;
    struct error err;
};

/* What one thread is doing. */
struct worker {
    struct hashing *hashing;
    struct active_job *active;
    uint64_t start, end;
    size_t piece;
    uint8_t *buffer;
    size_t capacity;
    struct error err;
};

static int largest_first(const void *left, const void *right)
{
    const struct hash_job *a = left;
    const struct hash_job *b = right;
    if (a->stream->size != b->stream->size)
        return a->stream->size > b->stream->size ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

struct hashing *hashing_open(struct hash_job *jobs, size_t count, hash_handler *handle,
                             void *context, const struct workers *workers)
{
    if (count)
        qsort(jobs, count, sizeof *jobs, largest_first);
    struct hashing *hashing = memory_alloc(1, sizeof *hashing);
    *hashing = (struct hashing){jobs, count, handle, context, workers, .failed_at = count};
    pthread_mutex_init(&hashing->lock, NULL);
    pthread_cond_init(&hashing->changed, NULL);
    return hashing;
}

size_t hashing_thread_count(const struct hashing *hashing)
{
    return MIN_OF(MAX_OF(hashing->workers->jobs, 1U), (unsigned)THREAD_LIMIT);
}

static bool goes_on(const struct hashing *hashing, const struct active_job *active)
{
    return active->job < hashing->jobs + hashing->failed_at;
}

static struct active_job *start_job(struct hashing *hashing)
{
    const struct hash_job *job = &hashing->jobs[hashing->started++];
    struct active_job *active = memory_alloc(1, sizeof *active);
    *active = (struct active_job){.next = hashing->active_jobs, .job = job};
    if (job->spacing)
        active->shared_inflater =
            inflater_open_indexing(job->stream, decoder_fastest(), job->spacing);
    else if (job->stream->checkpoint_count == 0)
        active->shared_inflater = inflater_open(job->stream, decoder_fastest());
    hasher_start(&active->hasher);
    if (job->other_hash) {
        active->other_hasher = memory_alloc(1, job->other_hash->context_size);
        job->other_hash->init(active->other_hasher);
    }
    hashing->active_jobs = active;
    return active;
}

static struct active_job *choose_job(struct hashing *hashing)
{
    if (hashing->started < hashing->failed_at)
        return start_job(hashing);
    struct active_job *neediest = NULL;
    uint64_t most = WORTH_JOINING;
    for (struct active_job *active = hashing->active_jobs; active; active = active->next) {
        uint64_t left = active->job->stream->size - active->claimed;
        bool has_room =
            active->threads < (active->shared_inflater ? SHARED_THREADS : SIDE_BY_SIDE_THREADS);
        if (has_room && goes_on(hashing, active) && left > most) {
            neediest = active;
            most = left;
        }
    }
    return neediest;
}

static void leave_job(struct hashing *hashing, struct active_job *active)
{
    if (--active->threads)
        return;
    struct active_job **link = &hashing->active_jobs;
    while (*link != active)
        link = &(*link)->next;
    *link = active->next;
    inflater_close(active->shared_inflater);
    free(active->other_hasher);
    free(active);
    pthread_cond_broadcast(&hashing->changed);
}

static bool claim_range(struct worker *worker)
{
    struct hashing *hashing = worker->hashing;
    struct active_job *active = worker->active;
    const struct stream *stream = active->job->stream;
    while (active->inflating && goes_on(hashing, active))
        pthread_cond_wait(&hashing->changed, &hashing->lock);
    if (active->all_claimed || !goes_on(hashing, active))
        return false;

    size_t larger_piece =
        active->shared_inflater ? SHARED_PIECE : BUFFER_BUDGET / hashing_thread_count(hashing);
    worker->piece = active->threads > 1 ? larger_piece : LONE_PIECE;
    worker->start = active->claimed;
    worker->end = active->shared_inflater ? MIN_OF(worker->start + worker->piece, stream->size)
                                          : stream_next_checkpoint(stream, worker->start);
    active->claimed = worker->end;
    active->all_claimed = worker->end == stream->size;
    active->inflating = active->shared_inflater != NULL;
    return true;
}

static bool inflate_piece(struct worker *worker, struct inflater *inflater, size_t length)
{
    struct active_job *active = worker->active;
    if (length > worker->capacity || !worker->buffer) {
        free(worker->buffer);
        worker->capacity = MAX_OF(length + length / 4, (size_t)LONE_PIECE);
        worker->buffer = memory_resize(NULL, worker->capacity, 1);
    }
    bool ok = inflater_read(inflater, worker->buffer, length, &worker->err)
           && (inflater_offset(inflater) < active->job->stream->size
               || inflater_finish(inflater, &active->result.packed_size, &worker->err));
    return ok || error_prefix(&worker->err, "%s", active->job->name);
}

/* Hands the inflater on, and waits until the bytes before `offset` are hashed. */
static bool await_turn(struct hashing *hashing, struct active_job *active, uint64_t offset)
{
    pthread_mutex_lock(&hashing->lock);
    active->inflating = false;
    if (active->threads > 1)
        pthread_cond_broadcast(&hashing->changed);
    while (active->hashed != offset && goes_on(hashing, active))
        pthread_cond_wait(&hashing->changed, &hashing->lock);
    bool wanted = goes_on(hashing, active);
    pthread_mutex_unlock(&hashing->lock);
    return wanted;
}

static void hash_piece(struct worker *worker, uint64_t offset, size_t length)
{
    struct hashing *hashing = worker->hashing;
    struct active_job *active = worker->active;
    if (offset == 0)
        memcpy(active->result.head, worker->buffer, MIN_OF(length, sizeof active->result.head));
    active->result.crc = decoder_fastest()->crc(active->result.crc, worker->buffer, length);
    hasher_feed(&active->hasher, worker->buffer, length);
    if (active->other_hasher)
        active->job->other_hash->update(active->other_hasher, length, worker->buffer);
    const struct member_watcher *watcher = &active->job->watcher;
    if (watcher->show)
        watcher->show(watcher->context, active->job->index, offset,
                      (struct slice){worker->buffer, length});
    workers_advance(hashing->workers, length);

    pthread_mutex_lock(&hashing->lock);
    active->hashed += length;
    if (active->threads > 1)
        pthread_cond_broadcast(&hashing->changed);
    pthread_mutex_unlock(&hashing->lock);
}

static bool report(struct worker *worker)
{
    struct active_job *active = worker->active;
    active->result.digest = hasher_finish(&active->hasher);
    active->result.other_hasher = active->other_hasher;
    return worker->hashing->handle(worker->hashing->context, active->job, &active->result,
                                   &worker->err);
}

/* Also false, with no error of its own, once the job is given up. */
static bool work_on_range(struct worker *worker)
{
    struct active_job *active = worker->active;
    const struct stream *stream = active->job->stream;
    struct inflater *own =
        active->shared_inflater ? NULL : inflater_open(stream, decoder_fastest());
    if (own)
        inflater_jump(own, stream_checkpoint_before(stream, worker->start));
    bool ok;
    uint64_t offset = worker->start;
    do {
        size_t length = (size_t)MIN_OF(worker->end - offset, (uint64_t)worker->piece);
        ok = inflate_piece(worker, own ? own : active->shared_inflater, length)
          && await_turn(worker->hashing, active, offset);
        if (ok)
            hash_piece(worker, offset, length);
        offset += length;
    } while (ok && offset < worker->end);
    inflater_close(own);
    return ok && (worker->end < stream->size || report(worker));
}

static void work_on_job(struct worker *worker)
{
    struct hashing *hashing = worker->hashing;
    while (claim_range(worker)) {
        pthread_mutex_unlock(&hashing->lock);
        bool ok = work_on_range(worker);
        pthread_mutex_lock(&hashing->lock);
        if (!ok && goes_on(hashing, worker->active)) {
            hashing->failed_at = (size_t)(worker->active->job - hashing->jobs);
            hashing->err = worker->err;
            pthread_cond_broadcast(&hashing->changed);
        }
    }
}

void hashing_help(struct hashing *hashing)
{
    struct worker worker = {.hashing = hashing};
    pthread_mutex_lock(&hashing->lock);
    for (worker.active = choose_job(hashing); worker.active; worker.active = choose_job(hashing)) {
        worker.active->threads++;
        work_on_job(&worker);
        leave_job(hashing, worker.active);
    }
    pthread_mutex_unlock(&hashing->lock);
    free(worker.buffer);
}

bool hashing_finish(struct hashing *hashing, struct error *err)
{
    hashing_help(hashing);
    pthread_mutex_lock(&hashing->lock);
    while (hashing->active_jobs)
        pthread_cond_wait(&hashing->changed, &hashing->lock);
    bool ok = hashing->failed_at == hashing->count;
    if (!ok)
        *err = hashing->err;
    pthread_mutex_unlock(&hashing->lock);
    return ok;
}

void hashing_cancel(struct hashing *hashing)
{
    pthread_mutex_lock(&hashing->lock);
    hashing->failed_at = 0;
    error_format(&hashing->err, "cancelled");
    pthread_cond_broadcast(&hashing->changed);
    pthread_mutex_unlock(&hashing->lock);
}

void hashing_close(struct hashing *hashing)
{
    pthread_cond_destroy(&hashing->changed);
    pthread_mutex_destroy(&hashing->lock);
    free(hashing);
}

static bool help(void *hashing, size_t index, struct error *err)
{
    (void)index, (void)err;
    hashing_help(hashing);
    return true;
}

bool hashing_run(struct hash_job *jobs, size_t count, hash_handler *handle, void *context,
                 const struct workers *workers, struct error *err)
{
    struct hashing *hashing = hashing_open(jobs, count, handle, context, workers);
    bool ok = workers_run(workers, hashing_thread_count(hashing), help, hashing, err)
           && hashing_finish(hashing, err);
    hashing_close(hashing);
    return ok;
}
