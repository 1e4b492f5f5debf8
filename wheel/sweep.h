/* Inflates and checksums many streams on several threads, the largest first. A thread that finds
 * no stream left to start joins one in progress, so one huge member does not leave cores idle. */
#ifndef WHEELFIX_WHEEL_SWEEP_H
#define WHEELFIX_WHEEL_SWEEP_H

#include "patcher/base/digest.h"
#include "patcher/base/workers.h"
#include "wheel/record_hash.h"
#include "wheel/stream.h"

struct sweep_job {
    struct stream *stream;
    const char *name;                     /* put in front of errors */
    size_t index;                         /* the caller's; it orders streams of one size */
    uint64_t spacing;                     /* of the checkpoints to make; 0 to use those there are */
    const struct nettle_hash *other_hash; /* to take besides SHA-256, or NULL */
};

struct sweep_result {
    uint32_t crc;
    struct digest digest;
    struct record_hash other_hash;
    uint8_t head[4];      /* the first bytes, or as many as there are */
    uint64_t packed_size; /* without anything that follows the end of the deflate stream */
};

/* Called once for each job, on any thread. Its error is passed on as it is. */
typedef bool sweep_handler(void *context, const struct sweep_job *job,
                           const struct sweep_result *result, struct error *err);

struct sweep;

/* Sorts `jobs`, which must outlive the sweep. Progress is reported in bytes of content. */
struct sweep *sweep_open(struct sweep_job *jobs, size_t count, sweep_handler *handle, void *context,
                         const struct workers *workers);

/* How many threads should call sweep_help. */
size_t sweep_thread_count(const struct sweep *sweep);

/* Lends this thread until there is nothing left for it to do. */
void sweep_help(struct sweep *sweep);

/* Helps, then waits for the other threads. `err` is the same for any number of them. */
bool sweep_finish(struct sweep *sweep, struct error *err);

/* Makes every thread leave soon. */
void sweep_cancel(struct sweep *sweep);

void sweep_close(struct sweep *sweep);

/* All of the above, on the threads of `workers`. */
bool sweep_run(struct sweep_job *jobs, size_t count, sweep_handler *handle, void *context,
               const struct workers *workers, struct error *err);

#endif
