#include "patcher/base/workers.h"

#include <pthread.h>
#include <stdlib.h>

#include "patcher/base/memory.h"

/* Set here because the default follows `ulimit -s` on glibc and is tiny on musl. */
enum { STACK_SIZE = 1 << 20 };

struct queue {
    pthread_mutex_t lock;
    size_t next, count;
    size_t failed_at; /* `count` while nothing has failed */
    task_function *task;
    void *context;
    struct error *err;
};

static void *drain(void *argument)
{
    struct queue *queue = argument;
    pthread_mutex_lock(&queue->lock);
    while (queue->next < queue->count && queue->failed_at == queue->count) {
        size_t index = queue->next++;
        pthread_mutex_unlock(&queue->lock);
        struct error err;
        bool ok = queue->task(queue->context, index, &err);
        pthread_mutex_lock(&queue->lock);
        if (!ok && index < queue->failed_at) {
            queue->failed_at = index;
            *queue->err = err;
        }
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

bool workers_run(const struct workers *workers, size_t count, task_function *task, void *context,
                 struct error *err)
{
    struct queue queue = {PTHREAD_MUTEX_INITIALIZER, 0, count, count, task, context, err};
    size_t wanted = MIN_OF((size_t)workers->jobs, count);
    pthread_t *threads = memory_alloc(wanted, sizeof *threads);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);

    /* A thread that cannot start only costs time: this one works too. */
    size_t started = 0;
    while (started + 1 < wanted
           && pthread_create(&threads[started], &attributes, drain, &queue) == 0)
        started++;
    drain(&queue);
    while (started)
        pthread_join(threads[--started], NULL);

    pthread_attr_destroy(&attributes);
    pthread_mutex_destroy(&queue.lock);
    free(threads);
    return queue.failed_at == count;
}

void workers_begin(const struct workers *workers, const char *stage, const char *subject,
                   uint64_t total)
{
    if (workers->begin)
        workers->begin(workers->listener, stage, subject, total);
}

void workers_advance(const struct workers *workers, uint64_t amount)
{
    if (workers->advance)
        workers->advance(workers->listener, amount);
}
