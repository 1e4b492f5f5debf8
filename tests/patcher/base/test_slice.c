#include "patcher/base/slice.h"

#include "tests/support/base_kit.h"

static void a_range_cannot_wrap_around(void **state)
{
    (void)state;
    assert_true(range_fits(0, 0, 0));
    assert_true(range_fits(4, 6, 10));
    assert_true(range_fits(10, 0, 10));
    assert_true(range_fits(1, UINT64_MAX - 1, UINT64_MAX));
    assert_false(range_fits(4, 7, 10));
    assert_false(range_fits(11, 0, 10));
    assert_false(range_fits(2, UINT64_MAX, 10));
    assert_false(range_fits(UINT64_MAX, 2, 10));
}

static void a_refused_cut_leaves_the_part_alone(void **state)
{
    (void)state;
    struct slice whole = slice_of_string("abcdef");
    struct slice part = {0};
    assert_true(slice_cut(whole, 2, 3, &part));
    assert_false(slice_cut(whole, 3, 4, &part));
    assert_ptr_equal(part.data, whole.data + 2);
    assert_int_equal(part.size, 3);
    assert_true(slice_cut((struct slice){0}, 0, 0, &part));
}

static void a_string_must_end_inside(void **state)
{
    (void)state;
    struct slice table = {(const uint8_t *)"ab\0cd", 5};
    assert_string_equal(slice_string(table, 1), "b");
    assert_string_equal(slice_string(table, 2), "");
    assert_null(slice_string(table, 3));
    assert_null(slice_string(table, 5));
    assert_null(slice_string(table, (uint64_t)1 << 32));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_cannot_wrap_around),
        cmocka_unit_test(a_refused_cut_leaves_the_part_alone),
        cmocka_unit_test(a_string_must_end_inside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
