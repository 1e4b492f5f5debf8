#include "patcher/base/process.h"

#include <signal.h>
#include <stdlib.h>

#include "tests/support/base_kit.h"

static struct program_result shell(const char *script, size_t limit)
{
    struct program program = {.arguments = (const char *[]){"sh", "-c", script, NULL},
                              .variables = (const char *[]){"GIVEN=new", NULL},
                              .capture_errors = true,
                              .output_limit = limit};
    struct program_result result;
    struct error err;
    assert_true(process_run(&program, &result, &err));
    return result;
}

static void output_status_and_variables(void **state)
{
    (void)state;
    setenv("GIVEN", "old", 1);
    setenv("GIVEN_TOO", "kept", 1);
    struct program_result result = shell("cat; echo $GIVEN; echo $GIVEN_TOO >&2; exit 3", 100);
    assert_string_equal(buffer_text(&result.output), "new\nkept\n");
    assert_int_equal(result.status, 3);
    assert_false(result.signalled);
    buffer_release(&result.output);
}

static void the_end_of_long_output_is_kept(void **state)
{
    (void)state;
    struct program_result result = shell("seq 100000; kill -KILL $$", 13);
    assert_string_equal(buffer_text(&result.output), "99999\n100000\n");
    assert_true(result.signalled);
    assert_int_equal(result.status, SIGKILL);
    buffer_release(&result.output);
}

static void a_background_job_is_not_waited_for(void **state)
{
    (void)state;
    struct program_result result = shell("sleep 600 & echo $!", 100);
    pid_t job = (pid_t)strtol(buffer_text(&result.output), NULL, 10);
    assert_true(job > 1);
    assert_int_equal(kill(job, SIGKILL), 0);
    buffer_release(&result.output);
}

static void a_missing_program_is_an_error(void **state)
{
    (void)state;
    struct program program = {.arguments = (const char *[]){"./absent", NULL}};
    struct program_result result;
    struct error err;
    assert_false(process_run(&program, &result, &err));
    assert_string_equal(err.message, "cannot run it: No such file or directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(output_status_and_variables),
        SANDBOX_TEST(the_end_of_long_output_is_kept),
        SANDBOX_TEST(a_background_job_is_not_waited_for),
        SANDBOX_TEST(a_missing_program_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
