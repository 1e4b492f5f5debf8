#include "patcher/base/workers.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

#include "tests/support/base_kit.h"

enum { TASKS = 500, FIRST_FAILURE = 7, DEADLOCK_SECONDS = 60 };

typedef void *thread_function(void *);

/* The linker sends pthread_create here: see test_workers.wrap. */
int real_create(pthread_t *thread, const pthread_attr_t *attributes, thread_function *start,
                void *argument) __asm__("__real_pthread_create");
int rationed_create(pthread_t *thread, const pthread_attr_t *attributes, thread_function *start,
                    void *argument) __asm__("__wrap_pthread_create");

static size_t thread_limit = SIZE_MAX;
static size_t threads_made;

int rationed_create(pthread_t *thread, const pthread_attr_t *attributes, thread_function *start,
                    void *argument)
{
    if (threads_made >= thread_limit)
        return EAGAIN;
    threads_made++;
    return real_create(thread, attributes, start, argument);
}

static bool count_call(void *context, size_t index, struct error *err)
{
    (void)err;
    atomic_fetch_add((atomic_int *)context + index, 1);
    return true;
}

static void assert_each_runs_once(unsigned jobs, size_t count, size_t threads)
{
    atomic_int calls[TASKS] = {0};
    struct error err;
    threads_made = 0;
    assert_true(workers_run(&(struct workers){.jobs = jobs}, count, count_call, calls, &err));
    assert_int_equal(threads_made, threads);
    for (size_t i = 0; i < TASKS; i++)
        assert_int_equal(calls[i], i < count);
}

static void each_task_runs_once_on_no_more_threads_than_help(void **state)
{
    (void)state;
    assert_each_runs_once(0, TASKS, 0);
    assert_each_runs_once(1, TASKS, 0);
    assert_each_runs_once(8, TASKS, 7);
    assert_each_runs_once(8, 3, 2);
    assert_each_runs_once(8, 0, 0);
}

static void threads_that_cannot_start_lose_no_task(void **state)
{
    (void)state;
    for (thread_limit = 0; thread_limit < 2; thread_limit++)
        assert_each_runs_once(8, TASKS, thread_limit);
    thread_limit = SIZE_MAX;
}

struct race {
    sem_t later_failed;
    atomic_size_t started;
};

/* The first failure by index is the second by time. */
static bool fail_out_of_order(void *context, size_t index, struct error *err)
{
    struct race *race = context;
    race->started++;
    if (index == FIRST_FAILURE)
        sem_wait(&race->later_failed);
    if (index == FIRST_FAILURE + 1)
        sem_post(&race->later_failed);
    return index < FIRST_FAILURE || error_set(err, "task %zu", index);
}

static void the_lowest_failure_is_reported_and_stops_the_rest(void **state)
{
    (void)state;
    for (unsigned jobs = 1; jobs <= 8; jobs++) {
        struct race race = {0};
        struct error err;
        sem_init(&race.later_failed, 0, jobs == 1);
        assert_false(
            workers_run(&(struct workers){.jobs = jobs}, TASKS, fail_out_of_order, &race, &err));
        assert_string_equal(err.message, "task 7");
        assert_in_range(race.started, FIRST_FAILURE + 1, FIRST_FAILURE + jobs);
        sem_destroy(&race.later_failed);
    }
}

static void note_begin(void *listener, const char *stage, const char *subject, uint64_t total)
{
    assert_string_equal(stage, "stage");
    assert_string_equal(subject, "subject");
    *(uint64_t *)listener = total;
}

static void note_advance(void *listener, uint64_t amount)
{
    *(uint64_t *)listener -= amount;
}

static void progress_reaches_a_listener_if_there_is_one(void **state)
{
    (void)state;
    uint64_t left = 0;
    const struct workers all[] = {{.begin = note_begin, .advance = note_advance, .listener = &left},
                                  {0}};
    for (size_t i = 0; i < ARRAY_COUNT(all); i++) {
        workers_begin(&all[i], "stage", "subject", 10);
        workers_advance(&all[i], 3);
        assert_int_equal(left, 7);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_on_no_more_threads_than_help),
        cmocka_unit_test(threads_that_cannot_start_lose_no_task),
        cmocka_unit_test(the_lowest_failure_is_reported_and_stops_the_rest),
        cmocka_unit_test(progress_reaches_a_listener_if_there_is_one),
    };
    alarm(DEADLOCK_SECONDS);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
