#include "patcher/base/path.h"

#include <errno.h>
#include <unistd.h>

#include "patcher/base/list.h"
#include "patcher/base/text.h"
#include "tests/support/base_kit.h"

enum { SEEDS = 5000 };

static void a_path_splits_at_its_last_slash(void **state)
{
    static const char *const cases[][3] = {
        {"a", ".", "a"},       {"/a", "/", "a"}, {"a/b/c", "a/b", "c"},
        {"/a/b/", "/a/b", ""}, {"/", "/", ""},   {"", ".", ""},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        assert_string_equal(path_folder(*state, cases[i][0]), cases[i][1]);
        assert_string_equal(path_name(cases[i][0]), cases[i][2]);
    }
}

static void joining_puts_one_slash_between(void **state)
{
    static const char *const cases[][3] = {
        {"a", "b", "a/b"}, {"a/", "b", "a/b"}, {"/", "b", "/b"},
        {"a", "/b", "/b"}, {"", "b", "b"},     {"a", "", "a"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        assert_string_equal(path_join(*state, cases[i][0], cases[i][1]), cases[i][2]);
}

static void inside_goes_by_whole_names(void **state)
{
    (void)state;
    assert_string_equal(path_inside("/usr/lib", "/usr/lib/a/b"), "a/b");
    assert_string_equal(path_inside("/usr/lib", "/usr/lib"), "");
    assert_string_equal(path_inside("/", "/usr"), "usr");
    assert_null(path_inside("/usr/lib", "/usr/lib64/a"));
    assert_null(path_inside("/usr/lib", "/usr"));
}

static const char *random_path(struct arena *arena, uint64_t *seed, const char *start)
{
    static const char *const names[] = {"lib", "lib64", "a",   "",   ".",
                                        "..",  "..",    "...", ".a", "..a"};
    struct strings steps = {0};
    for (size_t left = seeded_below(seed, 9); left; left--)
        LIST_PUSH(arena, &steps, names[seeded_below(seed, ARRAY_COUNT(names))]);
    return arena_printf(arena, "%s%s", start, strings_join(arena, &steps, "/"));
}

static const char *fold_with_a_stack(struct arena *arena, const char *path)
{
    bool absolute = path[0] == '/';
    struct strings steps = strings_split(arena, path, '/');
    struct strings stack = {0};
    LIST_EACH (step, &steps) {
        bool up = strcmp(*step, "..") == 0;
        if (up && stack.count && !text_equal(stack.items[stack.count - 1], ".."))
            stack.count--;
        else if (**step && !text_equal(*step, ".") && !(up && absolute))
            LIST_PUSH(arena, &stack, *step);
    }
    if (!absolute && !stack.count)
        return ".";
    return arena_printf(arena, "%s%s", absolute ? "/" : "", strings_join(arena, &stack, "/"));
}

static void folding_agrees_with_a_stack(void **state)
{
    assert_string_equal(path_fold(*state, "/../a//./b/../c/"), "/a/c");
    assert_string_equal(path_fold(*state, "a/../../b"), "../b");
    for (uint64_t round = 0; round < SEEDS; round++) {
        uint64_t seed = round;
        const char *path = random_path(*state, &seed, round % 3 ? "" : "/");
        assert_string_equal(path_fold(*state, path), fold_with_a_stack(*state, path));
    }
}

static size_t shared_depth(const struct strings *a, const struct strings *b)
{
    size_t depth = 0;
    while (depth < MIN_OF(a->count, b->count) && text_equal(a->items[depth], b->items[depth]))
        depth++;
    return depth;
}

static struct strings names_of(struct arena *arena, const char *path)
{
    path += path[0] == '/';
    return strings_split(arena, *path ? path : NULL, '/');
}

static void the_relative_way_arrives_and_is_the_shortest(void **state)
{
    struct arena *arena = *state;
    assert_string_equal(path_relative(arena, "/p/lib64/x", "/p/lib/y"), "../../lib/y");
    for (uint64_t round = 0; round < SEEDS; round++) {
        uint64_t seed = round;
        const char *from = path_fold(arena, random_path(arena, &seed, "/"));
        const char *to = path_fold(arena, random_path(arena, &seed, "/"));
        const char *way = path_relative(arena, from, to);
        assert_string_equal(path_fold(arena, path_join(arena, from, way)), to);
        struct strings start = names_of(arena, from);
        struct strings end = names_of(arena, to);
        assert_int_equal(names_of(arena, way).count,
                         start.count + end.count - 2 * shared_depth(&start, &end));
    }
}

static void resolving_follows_a_link_before_going_up(void **state)
{
    sandbox_write("real/deep/file", "");
    assert_int_equal(symlink("real/deep", "link"), 0);
    const char *here = path_resolve(*state, ".");
    assert_int_equal(here[0], '/');
    assert_string_equal(path_resolve(*state, "link/.."), path_join(*state, here, "real"));
    assert_null(path_resolve(*state, "absent/.."));
    assert_int_equal(errno, ENOENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_path_splits_at_its_last_slash),
        SANDBOX_TEST(joining_puts_one_slash_between),
        SANDBOX_TEST(inside_goes_by_whole_names),
        SANDBOX_TEST(folding_agrees_with_a_stack),
        SANDBOX_TEST(the_relative_way_arrives_and_is_the_shortest),
        SANDBOX_TEST(resolving_follows_a_link_before_going_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
