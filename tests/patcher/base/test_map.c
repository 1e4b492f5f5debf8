#include "patcher/base/map.h"

#include "tests/support/base_kit.h"

enum { KEYS = 600, STEPS = 3000, SEEDS = 10 };

/* Made anew for each call, so that keys are never equal by address. */
static const char *key_of(struct arena *arena, size_t number)
{
    return number ? arena_printf(arena, "lib%zu.so", number) : "";
}

static void follow_an_array(struct arena *arena, uint64_t seed)
{
    static const char values[STEPS];
    const char *model[KEYS] = {0};
    size_t present = 0;
    struct map map = {0};
    for (size_t step = 0; step < STEPS; step++) {
        size_t asked = seeded_below(&seed, KEYS);
        assert_ptr_equal(map_get(&map, key_of(arena, asked)), model[asked]);
        size_t put = seeded_below(&seed, KEYS);
        present += !model[put];
        model[put] = &values[step];
        map_put(arena, &map, key_of(arena, put), model[put]);
        assert_int_equal(map.count, present);
    }
    for (size_t number = 0; number < KEYS; number++)
        assert_ptr_equal(map_get(&map, key_of(arena, number)), model[number]);
}

static void a_map_behaves_as_an_array_would(void **state)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        follow_an_array(*state, seed);
}

static void a_null_value_hides_no_other_key(void **state)
{
    struct map map = {0};
    for (size_t number = 0; number < KEYS; number++)
        map_put(*state, &map, key_of(*state, number), &map);
    for (size_t number = 0; number < KEYS; number += 2)
        map_put(*state, &map, key_of(*state, number), NULL);
    for (size_t number = 0; number < KEYS; number++)
        assert_ptr_equal(map_get(&map, key_of(*state, number)), number % 2 ? &map : NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_map_behaves_as_an_array_would),
        SANDBOX_TEST(a_null_value_hides_no_other_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
