#include <libdeflate.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/base_kit.h"
#include "tests/support/deflate_samples.h"
#include "tests/support/splice_kit.h"
#include "wheel/zip/hashing.h"

static const size_t sizes[] = {0, 14000000, 3, 300000, 6000000};
static const char *const names[] = {"empty", "huge", "tiny", "middling", "stored"};
enum { COUNT = ARRAY_COUNT(sizes), HUGE_ONE = 1, MIDDLING = 3, STORED = 4 };

struct scene {
    struct buffer contents[COUNT], packed[COUNT];
    struct stream streams[COUNT];
    struct hash_result results[COUNT];
    size_t order[COUNT];
    atomic_size_t handled;
    atomic_ullong progress;
};

static int make_scene(void **state)
{
    struct scene *scene = *state = memory_alloc(1, sizeof *scene);
    uint64_t seed = 5;
    for (size_t i = 0; i < COUNT; i++) {
        sample_content(&seed, sizes[i], &scene->contents[i]);
        struct slice content = buffer_slice(&scene->contents[i]);
        if (i != STORED)
            sample_deflate(&seed, ENCODING_MIXED, content, &scene->packed[i]);
        scene->streams[i] = stream_of(i == STORED ? content : buffer_slice(&scene->packed[i]),
                                      i != STORED, sizes[i]);
    }
    return 0;
}

static int release_scene(void **state)
{
    struct scene *scene = *state;
    for (size_t i = 0; i < COUNT; i++) {
        stream_release(&scene->streams[i]);
        buffer_release(&scene->packed[i]);
        buffer_release(&scene->contents[i]);
    }
    free(scene);
    return 0;
}

static bool keep_result(void *context, const struct hash_job *job, const struct hash_result *result,
                        struct error *err)
{
    (void)err;
    struct scene *scene = context;
    scene->results[job->index] = *result;
    scene->order[scene->handled++] = job->index;
    return true;
}

static void count_progress(void *listener, uint64_t amount)
{
    ((struct scene *)listener)->progress += amount;
}

static bool hashing_scene(struct scene *scene, unsigned threads, uint64_t spacing,
                          struct error *err)
{
    struct hash_job jobs[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        if (spacing)
            stream_drop_checkpoints(&scene->streams[i]);
        jobs[i] = (struct hash_job){&scene->streams[i], names[i], i, spacing, NULL, {0}};
    }
    memset(scene->results, 0, sizeof scene->results);
    scene->handled = 0;
    scene->progress = 0;
    struct workers workers = {.jobs = threads, .advance = count_progress, .listener = scene};
    return hashing_run(jobs, COUNT, keep_result, scene, &workers, err);
}

static void both_passes_give_the_right_sums_on_any_number_of_threads(void **state)
{
    struct scene *scene = *state;
    /* The widest spacing is more than a buffer of one of sixteen threads holds. */
    static const uint64_t spacings[] = {500000, 0, 0, 5000000, 0, 0};
    static const unsigned threads[] = {1, 1, 4, 3, 16, 2};
    for (size_t pass = 0; pass < ARRAY_COUNT(spacings); pass++) {
        struct error err;
        assert_true(hashing_scene(scene, threads[pass], spacings[pass], &err));
        assert_int_equal(scene->handled, COUNT);
        uint64_t total = 0;
        for (size_t i = 0; i < COUNT; i++) {
            const struct hash_result *result = &scene->results[i];
            struct digest digest = digest_of(buffer_slice(&scene->contents[i]));
            assert_true(digest_equal(&result->digest, &digest));
            assert_int_equal(result->crc, libdeflate_crc32(0, scene->contents[i].data, sizes[i]));
            assert_int_equal(result->packed_size, scene->streams[i].packed_size);
            assert_memory_equal(result->head, scene->contents[i].data, MIN_OF(sizes[i], 4));
            total += sizes[i];
        }
        assert_int_equal(scene->progress, total);
    }
}

static void the_largest_comes_first(void **state)
{
    struct scene *scene = *state;
    struct error err;
    assert_true(hashing_scene(scene, 1, 500000, &err));
    assert_memory_equal(scene->order, ((size_t[]){1, 4, 3, 2, 0}), sizeof scene->order);
}

static void the_error_is_that_of_the_largest_bad_stream_on_any_number_of_threads(void **state)
{
    struct scene *scene = *state;
    scene->streams[HUGE_ONE].size++;
    scene->streams[MIDDLING].size--;
    for (unsigned threads = 1; threads <= 6; threads += 5) {
        struct error err;
        assert_false(hashing_scene(scene, threads, 500000, &err));
        assert_string_equal(err.message, "huge: damaged: it unpacks to less than its stated size");
    }
    scene->streams[HUGE_ONE].size--;
    scene->streams[MIDDLING].size++;
}

static void *help(void *hashing)
{
    hashing_help(hashing);
    return NULL;
}

struct late_helper {
    struct hashing *hashing;
    pthread_t first, second;
    bool started;
    atomic_bool helped;
};

/* Starts the second thread from inside the first one's work, and gives it time to arrive. */
static void watch_threads(void *listener, uint64_t amount)
{
    (void)amount;
    struct late_helper *helper = listener;
    if (!pthread_equal(pthread_self(), helper->first)) {
        helper->helped = true;
        return;
    }
    if (!helper->started)
        helper->started = pthread_create(&helper->second, NULL, help, helper->hashing) == 0;
    if (!helper->helped)
        usleep(50000);
}

static void a_second_thread_joins_one_huge_stream_in_either_pass(void **state)
{
    struct scene *scene = *state;
    stream_drop_checkpoints(&scene->streams[HUGE_ONE]);
    static const uint64_t spacings[] = {250000, 0};
    for (size_t pass = 0; pass < ARRAY_COUNT(spacings); pass++) {
        struct hash_job job = {&scene->streams[HUGE_ONE], "huge", 0, spacings[pass], NULL, {0}};
        struct late_helper helper = {.first = pthread_self()};
        struct workers workers = {.jobs = 2, .advance = watch_threads, .listener = &helper};
        struct error err;
        scene->handled = 0;
        helper.hashing = hashing_open(&job, 1, keep_result, scene, &workers);
        assert_true(hashing_finish(helper.hashing, &err) && helper.started);
        pthread_join(helper.second, NULL);
        hashing_close(helper.hashing);
        assert_true(helper.helped);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_passes_give_the_right_sums_on_any_number_of_threads),
        cmocka_unit_test(the_largest_comes_first),
        cmocka_unit_test(the_error_is_that_of_the_largest_bad_stream_on_any_number_of_threads),
        cmocka_unit_test(a_second_thread_joins_one_huge_stream_in_either_pass),
    };
    return cmocka_run_group_tests(tests, make_scene, release_scene);
}
