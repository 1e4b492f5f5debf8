#include "patcher/base/list.h"

#include "tests/support/base_kit.h"

struct pair {
    size_t number, square;
};

struct pairs {
    LIST_OF(struct pair);
};

static void items_keep_their_order_as_the_list_grows(void **state)
{
    struct pairs pairs = {0};
    LIST_EACH (pair, &pairs)
        fail();
    for (size_t i = 0; i < 1000; i++)
        LIST_PUSH(*state, &pairs, (struct pair){i, i * i});
    size_t seen = 0;
    LIST_EACH (pair, &pairs) {
        assert_int_equal(pair->number, seen);
        assert_int_equal(pair->square, seen * seen);
        seen++;
    }
    assert_int_equal(seen, 1000);
}

static void a_string_is_added_once(void **state)
{
    struct strings list = {0};
    assert_false(strings_contain(&list, "a"));
    assert_true(strings_add_once(*state, &list, "a"));
    assert_true(strings_add_once(*state, &list, "ab"));
    assert_false(strings_add_once(*state, &list, arena_string(*state, "a")));
    assert_string_equal(strings_join(*state, &list, ", "), "a, ab");
}

static void sorting_is_by_byte_value(void **state)
{
    struct strings empty = {0};
    strings_sort(&empty);
    struct strings list = strings_split(*state, "b \xc3\xa9 a10 _ B a9 a", ' ');
    strings_sort(&list);
    assert_string_equal(strings_join(*state, &list, " "), "B _ a a10 a9 b \xc3\xa9");
}

static void splitting_keeps_empty_pieces(void **state)
{
    static const struct {
        const char *text;
        size_t count;
    } cases[] = {{"", 1}, {":", 2}, {"a", 1}, {"a:", 2}, {":a::b", 4}};
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct strings pieces = strings_split(*state, cases[i].text, ':');
        assert_int_equal(pieces.count, cases[i].count);
        assert_string_equal(strings_join(*state, &pieces, ":"), cases[i].text);
    }
    struct strings none = strings_split(*state, NULL, ':');
    assert_int_equal(none.count, 0);
    assert_string_equal(strings_join(*state, &none, ":"), "");
}

static void patterns_match_whole_strings_across_slashes(void **state)
{
    struct strings none = {0};
    assert_false(strings_match(&none, ""));
    struct strings patterns = strings_split(*state, "libcuda.so.[0-9],/usr/*,", ',');
    assert_true(strings_match(&patterns, "libcuda.so.1"));
    assert_true(strings_match(&patterns, "/usr/local/cuda/lib64"));
    assert_true(strings_match(&patterns, ""));
    assert_false(strings_match(&patterns, "libcuda.so.12"));
    assert_false(strings_match(&patterns, "/opt/usr/lib"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(items_keep_their_order_as_the_list_grows),
        SANDBOX_TEST(a_string_is_added_once),
        SANDBOX_TEST(sorting_is_by_byte_value),
        SANDBOX_TEST(splitting_keeps_empty_pieces),
        SANDBOX_TEST(patterns_match_whole_strings_across_slashes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
