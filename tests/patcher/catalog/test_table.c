#include "patcher/catalog/table.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "patcher/base/text.h"
#include "tests/support/base_kit.h"

static bool keep_pairs(void *context, const struct strings *fields, struct arena *arena)
{
    LIST_PUSH(arena, (struct strings *)context, strings_join(arena, fields, "|"));
    return fields->count == 2;
}

static void comments_and_empty_lines_are_not_rows(void **state)
{
    struct strings rows = {0};
    struct error err;
    assert_true(table_parse("# a\tb\tc\n\na b\t\n-\t#", keep_pairs, &rows, *state, &err));
    assert_string_equal(strings_join(*state, &rows, ","), "a b|,-|#");
    assert_null(table_optional("-"));
    assert_string_equal(table_optional("--"), "--");
}

static void the_first_malformed_row_is_quoted(void **state)
{
    struct strings rows = {0};
    struct error err;
    assert_false(table_parse("a\tb\nc d\ne\n", keep_pairs, &rows, *state, &err));
    assert_true(text_ends(err.message, ": c d"));
    assert_int_equal(rows.count, 2);
}

static void parse_a_malformed_table(void)
{
    struct arena arena = {0};
    struct strings rows = {0};
    close(STDERR_FILENO);
    table_parse_or_abort("a\n", keep_pairs, &rows, &arena);
}

static void a_malformed_built_in_table_is_a_bug(void **state)
{
    (void)state;
    int status = sandbox_fork(parse_a_malformed_table);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(comments_and_empty_lines_are_not_rows),
        SANDBOX_TEST(the_first_malformed_row_is_quoted),
        SANDBOX_TEST(a_malformed_built_in_table_is_a_bug),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
