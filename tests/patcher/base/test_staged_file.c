#include "patcher/base/staged_file.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/text.h"
#include "patcher/base/workers.h"
#include "tests/support/base_kit.h"

/* The linker sends fsync here: see test_staged_file.wrap. */
int failing_fsync(int fd) __asm__("__wrap_fsync");

static unsigned flushes_until_failure; /* 0: none fails */
static int chosen_signal;

int failing_fsync(int fd)
{
    (void)fd;
    errno = EIO;
    return flushes_until_failure && --flushes_until_failure == 0 ? -1 : 0;
}

static bool stage_new(struct staged_file *file, const char *path, struct error *err)
{
    return staged_file_open(file, path, err) && file_write_at(file->fd, 0, "new", 3, err);
}

static void the_old_file_stays_until_the_commit(void **state)
{
    struct staged_file file;
    struct error err;
    sandbox_write("folder/out", "old");
    mode_t before = umask(027);
    assert_true(stage_new(&file, "folder/out", &err));
    umask(before);
    assert_true(text_starts(sandbox_names(*state, "folder"), STAGED_FILE_PREFIX));
    assert_string_equal(sandbox_read(*state, "folder/out"), "old");
    assert_true(staged_file_commit(&file, &err));
    staged_file_release(&file);
    assert_string_equal(sandbox_read(*state, "folder/out"), "new");
    assert_string_equal(sandbox_names(*state, "folder"), "out");
    struct stat status;
    assert_int_equal(stat("folder/out", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0640);
}

static void releasing_leaves_no_file_and_no_descriptor(void **state)
{
    const char *descriptors = sandbox_names(*state, "/proc/self/fd");
    struct staged_file files[4] = {0};
    struct error err;
    for (size_t i = 0; i < 3; i++)
        assert_true(stage_new(&files[i], "out", &err));
    assert_int_equal(folder_list(*state, ".").count, 3);
    for (size_t i = 1; i <= 5; i++)
        staged_file_release(&files[i % 4]);
    assert_string_equal(sandbox_names(*state, "."), "");
    assert_string_equal(sandbox_names(*state, "/proc/self/fd"), descriptors);
}

static void links_are_replaced_and_not_followed(void **state)
{
    sandbox_write("cache", "old");
    assert_int_equal(symlink("cache", "soft"), 0);
    assert_int_equal(link("cache", "hard"), 0);
    const char *first_name = arena_printf(*state, STAGED_FILE_PREFIX "%ld-0", (long)getpid());
    assert_int_equal(symlink("cache", first_name), 0);
    static const char *const names[] = {"soft", "hard"};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        struct staged_file file;
        struct error err;
        assert_true(stage_new(&file, names[i], &err) && staged_file_commit(&file, &err));
        staged_file_release(&file);
        assert_string_equal(sandbox_read(*state, names[i]), "new");
    }
    assert_string_equal(sandbox_read(*state, "cache"), "old");
}

static void a_failed_open_names_the_final_path(void **state)
{
    struct staged_file file = {0};
    struct error err;
    assert_false(staged_file_open(&file, "absent/out", &err));
    assert_string_equal(err.message, "absent/out: cannot create: No such file or directory");
    assert_false(staged_file_open(&file, arena_printf(*state, "%5000s/out", "a"), &err));
    assert_true(text_ends(err.message, "File name too long"));
    staged_file_release(&file);
}

static void a_failed_commit_leaves_the_old_file_or_the_whole_new_one(void **state)
{
    static const struct {
        const char *path;
        unsigned failing_flush;
        const char *message, *content;
    } cases[] = {
        {"folder", 0, "folder: cannot rename into place: Is a directory", "old"},
        {"folder/out", 1, "folder/out: cannot flush: Input/output error", "old"},
        {"folder/out", 2, "folder: cannot flush: Input/output error", "new"},
    };
    sandbox_write("folder/out", "old");
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct staged_file file;
        struct error err;
        assert_true(stage_new(&file, cases[i].path, &err));
        flushes_until_failure = cases[i].failing_flush;
        assert_false(staged_file_commit(&file, &err));
        staged_file_release(&file);
        assert_string_equal(err.message, cases[i].message);
        assert_string_equal(sandbox_read(*state, "folder/out"), cases[i].content);
        assert_string_equal(sandbox_names(*state, "."), "folder");
        assert_string_equal(sandbox_names(*state, "folder"), "out");
    }
}

static void commit_one_then_get_a_signal(void)
{
    struct staged_file files[3];
    struct error err;
    staged_file_guard_signals();
    if (!stage_new(&files[0], "a", &err) || !stage_new(&files[1], "b", &err)
        || !stage_new(&files[2], "c", &err) || !staged_file_commit(&files[1], &err))
        _exit(1);
    raise(chosen_signal);
    _exit(staged_file_commit(&files[0], &err) && staged_file_commit(&files[2], &err) ? 0 : 1);
}

static void a_signal_removes_the_temporaries_and_still_kills(void **state)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < ARRAY_COUNT(signals); i++) {
        chosen_signal = signals[i];
        assert_int_equal(sandbox_fork(commit_one_then_get_a_signal), W_EXITCODE(0, signals[i]));
        assert_string_equal(sandbox_names(*state, "."), "b");
    }
}

static void get_a_hangup_under_nohup(void)
{
    chosen_signal = SIGHUP;
    signal(SIGHUP, SIG_IGN);
    commit_one_then_get_a_signal();
}

static void an_ignored_signal_stays_ignored(void **state)
{
    assert_int_equal(sandbox_fork(get_a_hangup_under_nohup), 0);
    assert_string_equal(sandbox_names(*state, "."), "a b c");
}

static bool stage_until_killed(void *context, size_t index, struct error *err)
{
    (void)context;
    struct staged_file file;
    if (!stage_new(&file, "out", err))
        return false;
    if (index == 40)
        kill(getpid(), SIGTERM);
    staged_file_release(&file);
    return true;
}

static void get_a_signal_while_threads_stage(void)
{
    struct error err;
    staged_file_guard_signals();
    workers_run(&(struct workers){.jobs = 4}, SIZE_MAX, stage_until_killed, NULL, &err);
}

static void no_thread_stages_a_file_behind_the_handler(void **state)
{
    for (int round = 0; round < 20; round++) {
        assert_int_equal(sandbox_fork(get_a_signal_while_threads_stage), W_EXITCODE(0, SIGTERM));
        assert_string_equal(sandbox_names(*state, "."), "");
    }
}

static void write_past_the_size_limit(void)
{
    struct staged_file file = {0};
    struct error err;
    staged_file_guard_signals();
    bool refused = setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, 2}) == 0
                && !stage_new(&file, "out", &err)
                && text_equal(err.message, "cannot write: File too large");
    staged_file_release(&file);
    _exit(!refused);
}

static void a_size_limit_is_a_failed_write(void **state)
{
    assert_int_equal(sandbox_fork(write_past_the_size_limit), 0);
    assert_string_equal(sandbox_names(*state, "."), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(the_old_file_stays_until_the_commit),
        SANDBOX_TEST(releasing_leaves_no_file_and_no_descriptor),
        SANDBOX_TEST(links_are_replaced_and_not_followed),
        SANDBOX_TEST(a_failed_open_names_the_final_path),
        SANDBOX_TEST(a_failed_commit_leaves_the_old_file_or_the_whole_new_one),
        SANDBOX_TEST(a_signal_removes_the_temporaries_and_still_kills),
        SANDBOX_TEST(an_ignored_signal_stays_ignored),
        SANDBOX_TEST(no_thread_stages_a_file_behind_the_handler),
        SANDBOX_TEST(a_size_limit_is_a_failed_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
