#include "patcher/base/arena.h"

#include <stdalign.h>
#include <string.h>

#include "tests/support/base_kit.h"

static void assert_filled(const uint8_t *bytes, size_t length, uint8_t value)
{
    size_t same = 0;
    while (same < length && bytes[same] == value)
        same++;
    assert_int_equal(same, length);
}

static void allocations_are_zeroed_aligned_and_apart(void **state)
{
    (void)state;
    enum { COUNT = 2000 };
    struct arena arenas[2] = {0};
    uint8_t *blocks[COUNT];
    size_t sizes[COUNT];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT; i++) {
        sizes[i] = seeded_below(&seed, i % 97 == 0 ? 400000 : 200);
        blocks[i] = arena_alloc(&arenas[seeded_below(&seed, 2)], sizes[i], 1);
        assert_int_equal((uintptr_t)blocks[i] % alignof(max_align_t), 0);
        assert_filled(blocks[i], sizes[i], 0);
        memset(blocks[i], (uint8_t)(i | 1), sizes[i]);
        if (i % 300 == 0)
            arena_absorb(&arenas[0], &arenas[1]);
    }
    arena_absorb(&arenas[0], &arenas[1]);
    arena_release(&arenas[1]);
    for (size_t i = 0; i < COUNT; i++)
        assert_filled(blocks[i], sizes[i], (uint8_t)(i | 1));
    arena_release(&arenas[0]);
    assert_null(arenas[0].blocks);
}

static void an_empty_arena_absorbs_another(void **state)
{
    (void)state;
    struct arena empty = {0};
    struct arena other = {0};
    const char *text = arena_string(&other, "kept");
    arena_absorb(&empty, &other);
    assert_null(other.blocks);
    arena_absorb(&empty, &other);
    assert_string_equal(text, "kept");
    arena_release(&empty);
}

static void strings_are_terminated_copies(void **state)
{
    (void)state;
    struct arena arena = {0};
    char text[] = "abcdef";
    const char *whole = arena_string(&arena, text);
    const char *part = arena_substring(&arena, text, 3);
    text[0] = 'x';
    assert_string_equal(whole, "abcdef");
    assert_string_equal(part, "abc");
    assert_string_equal(arena_substring(&arena, NULL, 0), "");
    assert_string_equal(arena_printf(&arena, "%s-%d", "a", 7), "a-7");
    assert_int_equal(strlen(arena_printf(&arena, "%300000s", "x")), 300000);
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocations_are_zeroed_aligned_and_apart),
        cmocka_unit_test(an_empty_arena_absorbs_another),
        cmocka_unit_test(strings_are_terminated_copies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
