#include "patcher/base/error.h"

#include <errno.h>

#include "patcher/base/text.h"
#include "tests/support/base_kit.h"

static void messages_read_from_the_outside_in(void **state)
{
    (void)state;
    struct error err;
    errno = ENOSPC;
    assert_false(error_set_errno(&err, "cannot %s", "write"));
    assert_false(error_prefix(&err, "member %d", 3));
    assert_false(error_prefix(&err, "a.whl"));
    assert_string_equal(err.message, "a.whl: member 3: cannot write: No space left on device");
    assert_false(error_set(&err, "%s", "100%s new"));
    assert_false(error_prefix(&err, "b"));
    assert_string_equal(err.message, "b: 100%s new");
}

static void a_message_may_quote_itself(void **state)
{
    (void)state;
    struct error err;
    error_format(&err, "inner");
    error_format(&err, "outer (%s)", err.message);
    assert_string_equal(err.message, "outer (inner)");
}

static void a_long_name_leaves_room_for_the_cause(void **state)
{
    (void)state;
    struct error err;
    errno = ENAMETOOLONG;
    error_format_errno(&err, "%-9000s", "name");
    assert_true(text_starts(err.message, "name"));
    assert_true(text_ends(err.message, ": File name too long"));
}

static void a_prefix_on_a_full_message_keeps_the_cause(void **state)
{
    (void)state;
    struct error err;
    errno = ENAMETOOLONG;
    error_format_errno(&err, "%-9000s", "member");
    error_format_prefix(&err, "a.whl");
    assert_true(text_starts(err.message, "a.whl: member"));
    assert_true(text_ends(err.message, ": File name too long"));
    error_format_prefix(&err, "%-9000s", "folder");
    assert_true(text_starts(err.message, "folder"));
    assert_true(text_ends(err.message, ": File name too long"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_read_from_the_outside_in),
        cmocka_unit_test(a_message_may_quote_itself),
        cmocka_unit_test(a_long_name_leaves_room_for_the_cause),
        cmocka_unit_test(a_prefix_on_a_full_message_keeps_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
