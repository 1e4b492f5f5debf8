#include "patcher/base/id_map.h"

#include "tests/support/base_kit.h"

static void a_zeroed_map_is_empty(void **state)
{
    assert_null(id_map_get(&(struct id_map){0}, ID(*state)));
    assert_null(id_map_get(&(struct id_map){0}, ID(NULL)));
}

static void both_halves_of_an_identity_count(void **state)
{
    struct id_map map = {0};
    id_map_put(*state, &map, ID_PAIR(1, 2), "one two");
    id_map_put(*state, &map, ID_PAIR(0, 0), "zero");
    assert_string_equal(id_map_get(&map, ID_PAIR(1, 2)), "one two");
    assert_string_equal(id_map_get(&map, ID(NULL)), "zero");
    assert_null(id_map_get(&map, ID_PAIR(2, 1)));
    assert_null(id_map_get(&map, ID(1)));
}

static void an_identity_is_new_again_once_its_value_is_null(void **state)
{
    struct id_map map = {0};
    assert_true(id_map_add(*state, &map, ID(7)));
    assert_false(id_map_add(*state, &map, ID(7)));
    id_map_put(*state, &map, ID(7), NULL);
    assert_true(id_map_add(*state, &map, ID(7)));
    assert_int_equal(map.count, 1);
}

static void an_ensured_value_starts_at_zero_and_stays_at_its_address(void **state)
{
    struct id_map map = {0};
    size_t *first = id_map_ensure(*state, &map, ID(0), sizeof *first);
    for (size_t i = 0; i < 3000; i++)
        ++*(size_t *)id_map_ensure(*state, &map, ID(i % 1000), sizeof(size_t));
    assert_ptr_equal(id_map_get(&map, ID(0)), first);
    for (size_t i = 0; i < 1000; i++)
        assert_int_equal(*(size_t *)id_map_get(&map, ID(i)), 3);
}

/* The identities are spaced like addresses, so their low bits are all equal. */
static void random_changes_agree_with_an_array(void **state)
{
    enum { SIDE = 40 };
    static const char values[8];
    const void *expected[SIDE][SIDE] = {{NULL}};
    struct id_map map = {0};
    uint64_t seed = 1;
    for (size_t step = 0; step < 20000; step++) {
        size_t first = seeded_below(&seed, SIDE);
        size_t second = seeded_below(&seed, SIDE);
        size_t value = seeded_below(&seed, sizeof values);
        struct id id = ID_PAIR(first << 12, second << 4);
        assert_ptr_equal(id_map_get(&map, id), expected[first][second]);
        expected[first][second] = value ? &values[value] : NULL;
        id_map_put(*state, &map, id, expected[first][second]);
    }
    assert_in_range(map.count, SIDE, SIDE * SIDE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_zeroed_map_is_empty),
        SANDBOX_TEST(both_halves_of_an_identity_count),
        SANDBOX_TEST(an_identity_is_new_again_once_its_value_is_null),
        SANDBOX_TEST(an_ensured_value_starts_at_zero_and_stays_at_its_address),
        SANDBOX_TEST(random_changes_agree_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
