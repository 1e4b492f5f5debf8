/* Inflates and checksums many streams on several threads, the largest first. A thread that finds
 * no stream left to start joins one in progress, so one huge member does not leave cores idle. */
#ifndef WHEELFIX_WHEEL_ZIP_HASHING_H
#define WHEELFIX_WHEEL_ZIP_HASHING_H

#include <nettle/nettle-meta.h>

#include "patcher/base/digest.h"
#include "patcher/base/workers.h"
#include "wheel/zip/member_watcher.h"
#include "wheel/zip/stream.h"

struct hash_job {
    struct stream *stream;
    const char *name;                     /* put in front of errors */
    size_t index;                         /* the caller's; it orders streams of one size */
    uint64_t spacing;                     /* of the checkpoints to make; 0 to use those there are */
    const struct nettle_hash *other_hash; /* to take besides SHA-256, or NULL */
    struct member_watcher watcher;
};

struct hash_result {
    uint32_t crc;
    struct digest digest;
    void *other_hasher;   /* the state of the other hash, for the handler to finish */
    uint8_t head[4];      /* the first bytes, or as many as there are */
    uint64_t packed_size; /* without anything that follows the end of the deflate stream */
};

/* Called once for each job, on any thread. Its error is passed on as it is. */
typedef bool hash_handler(void *context, const struct hash_job *job,
                          const struct hash_result *result, struct error *err);

struct hashing;

/* Sorts `jobs`, which must last until it is closed. Progress is reported in bytes of content. */
struct hashing *hashing_open(struct hash_job *jobs, size_t count, hash_handler *handle,
                             void *context, const struct workers *workers);

/* How many threads should call hashing_help. */
size_t hashing_thread_count(const struct hashing *hashing);

/* Lends this thread until there is nothing left for it to do. */
void hashing_help(struct hashing *hashing);

/* Helps, then waits for the other threads. `err` is the same for any number of them. */
bool hashing_finish(struct hashing *hashing, struct error *err);

/* Makes every thread leave soon. */
void hashing_cancel(struct hashing *hashing);

void hashing_close(struct hashing *hashing);

/* All of the above, on the threads of `workers`. */
bool hashing_run(struct hash_job *jobs, size_t count, hash_handler *handle, void *context,
                 const struct workers *workers, struct error *err);

#endif
