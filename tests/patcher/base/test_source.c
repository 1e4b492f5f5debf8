#include "patcher/base/source.h"

#include <unistd.h>

#include "tests/support/base_kit.h"

static void assert_reads_digits(struct source *source)
{
    struct error err;
    char got[4] = "";
    assert_int_equal(source->size, 10);
    assert_true(source_read(source, 7, got, 3, &err));
    assert_string_equal(got, "789");
    assert_true(source_read(source, 10, NULL, 0, &err));
    assert_false(source_read(source, 8, got, 3, &err));
    assert_string_equal(err.message, "3 bytes at offset 8 lie past the end of the file");
    assert_false(source_read(source, UINT64_MAX, got, 2, &err));
    assert_false(source->broken);
    source_close(source);
    source_close(source);
}

static void a_slice_and_a_file_read_alike(void **state)
{
    (void)state;
    struct source source;
    struct error err;
    source_open_slice(&source, slice_of_string("0123456789"));
    assert_reads_digits(&source);
    sandbox_write("file", "0123456789");
    assert_int_equal(symlink("file", "link"), 0);
    assert_true(source_open_file(&source, "link", &err));
    assert_reads_digits(&source);
}

static void a_file_that_shrinks_is_a_broken_source(void **state)
{
    (void)state;
    struct source source;
    struct error err;
    char got[10];
    sandbox_write("file", "0123456789");
    assert_true(source_open_file(&source, "file", &err));
    assert_int_equal(truncate("file", 4), 0);
    assert_false(source_read(&source, 0, got, sizeof got, &err));
    assert_string_equal(err.message, "the file is cut short");
    assert_true(source.broken);
    source_close(&source);
}

static void closing_or_failing_to_open_keeps_no_descriptor(void **state)
{
    const char *before = sandbox_names(*state, "/proc/self/fd");
    struct source source = {0};
    struct error err;
    assert_false(source_open_file(&source, ".", &err));
    source_close(&source);
    sandbox_write("file", "");
    assert_true(source_open_file(&source, "file", &err));
    source_close(&source);
    assert_string_equal(sandbox_names(*state, "/proc/self/fd"), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_slice_and_a_file_read_alike),
        SANDBOX_TEST(a_file_that_shrinks_is_a_broken_source),
        SANDBOX_TEST(closing_or_failing_to_open_keeps_no_descriptor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
