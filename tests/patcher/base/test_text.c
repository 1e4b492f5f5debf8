#include "patcher/base/text.h"

#include "tests/support/base_kit.h"

static void null_equals_only_null(void **state)
{
    (void)state;
    char copy[] = "a";
    assert_true(text_equal("a", copy));
    assert_true(text_equal(NULL, NULL));
    assert_false(text_equal("a", "ab"));
    assert_false(text_equal("", NULL));
    assert_false(text_equal(NULL, ""));
}

static void starts_and_ends_may_be_empty_or_too_long(void **state)
{
    (void)state;
    assert_string_equal(text_after("libz.so", "lib"), "z.so");
    assert_string_equal(text_after("lib", "lib"), "");
    assert_null(text_after("li", "lib"));
    assert_true(text_starts("a", ""));
    assert_false(text_starts("ab", "b"));
    assert_true(text_ends(".so", ".so"));
    assert_true(text_ends("", ""));
    assert_false(text_ends("so", ".so"));
    assert_false(text_ends("a.so.1", ".so"));
}

static void digits_are_the_ten_of_ascii(void **state)
{
    (void)state;
    for (int byte = 1; byte < 256; byte++)
        assert_int_equal(text_is_digit((char)byte), strchr("0123456789", byte) != NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(null_equals_only_null),
        cmocka_unit_test(starts_and_ends_may_be_empty_or_too_long),
        cmocka_unit_test(digits_are_the_ten_of_ascii),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
