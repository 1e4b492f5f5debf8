/* Running independent tasks on several threads, and telling the user how far they are. */
#ifndef WHEELFIX_BASE_WORKERS_H
#define WHEELFIX_BASE_WORKERS_H

#include <stddef.h>
#include <stdint.h>

#include "patcher/base/error.h"

/* A zeroed struct means one thread and no progress. */
struct workers {
    unsigned jobs;
    /* Both are optional. `begin` starts a stage of `total` units; `advance` may be called from
     * any thread. */
    void (*begin)(void *listener, const char *stage, const char *subject, uint64_t total);
    void (*advance)(void *listener, uint64_t amount);
    void *listener;
};

typedef bool task_function(void *context, size_t index, struct error *err);

/* Calls `task` for each index below `count`, starting them in order. After a failure no more are
 * started, and `err` is that of the lowest failed index, so it is the same for any `jobs`. */
bool workers_run(const struct workers *workers, size_t count, task_function *task, void *context,
                 struct error *err);

void workers_begin(const struct workers *workers, const char *stage, const char *subject,
                   uint64_t total);
void workers_advance(const struct workers *workers, uint64_t amount);

#endif
