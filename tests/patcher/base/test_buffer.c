#include "patcher/base/buffer.h"

#include "tests/support/base_kit.h"

static void a_zeroed_buffer_is_empty_text(void **state)
{
    (void)state;
    struct buffer buffer = {0};
    buffer_truncate(&buffer, 0);
    assert_string_equal(buffer_text(&buffer), "");
    assert_int_equal(buffer_slice(&buffer).size, 0);
    buffer_append(&buffer, NULL, 0);
    assert_non_null(buffer.data);
    assert_string_equal(buffer_text(&buffer), "");
    buffer_release(&buffer);
    assert_null(buffer.data);
    buffer_release(&buffer);
}

static void appended_bytes_survive_growth_and_are_terminated(void **state)
{
    (void)state;
    uint8_t expected[20000];
    uint64_t seed = 2;
    seeded_fill(&seed, expected, sizeof expected);
    struct buffer buffer = {0};
    for (size_t size = 0; size < sizeof expected;) {
        size_t wanted = seeded_below(&seed, 40);
        size_t step = MIN_OF(wanted, sizeof expected - size);
        buffer_append(&buffer, expected + size, step);
        size += step;
        assert_int_equal(buffer.size, size);
        assert_int_equal(buffer.data[size], 0);
    }
    assert_memory_equal(buffer.data, expected, sizeof expected);
    buffer_release(&buffer);
}

static void text_is_formatted_and_cut(void **state)
{
    (void)state;
    struct buffer buffer = {0};
    buffer_append_string(&buffer, "lib");
    buffer_printf(&buffer, "%s.so.%d", "z", 1);
    assert_string_equal(buffer_text(&buffer), "libz.so.1");
    buffer_printf(&buffer, "%5000s", "x");
    assert_int_equal(strlen(buffer_text(&buffer)), 5009);
    buffer_truncate(&buffer, 4);
    assert_string_equal(buffer_text(&buffer), "libz");
    buffer_release(&buffer);
}

static void extending_clears_what_was_cut_off(void **state)
{
    (void)state;
    struct buffer buffer = {0};
    buffer_append_string(&buffer, "abcdef");
    buffer_truncate(&buffer, 2);
    const uint8_t *added = buffer_extend(&buffer, 4);
    assert_ptr_equal(added, buffer.data + 2);
    assert_memory_equal(buffer.data, "ab\0\0\0\0", 7);
    buffer_release(&buffer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_zeroed_buffer_is_empty_text),
        cmocka_unit_test(appended_bytes_survive_growth_and_are_terminated),
        cmocka_unit_test(text_is_formatted_and_cut),
        cmocka_unit_test(extending_clears_what_was_cut_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
