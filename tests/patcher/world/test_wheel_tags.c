#include "patcher/world/wheel_tags.h"

#include "tests/support/world_kit.h"

static struct wheel tagged(struct arena *arena, const char *name, const char *tag,
                           const char *metadata)
{
    return paper_wheel(arena, arena_printf(arena, "%s-1-%s.whl", name, tag), metadata);
}

static void the_oldest_promise_counts(void **state)
{
    static const struct {
        const char *tag, *machine;
        unsigned glibc_minor;
        bool musl;
    } cases[] = {
        {"py3-none-any", NULL, 0, false},
        {"py3-none-linux_x86_64", "x86_64", 0, false},
        {"py3-none-manylinux1_i686", "i686", 5, false},
        {"py3-none-manylinux2010_x86_64", "x86_64", 12, false},
        {"py3-none-manylinux_2_28_aarch64.manylinux2014_aarch64", "aarch64", 17, false},
        {"py3-none-musllinux_1_2_x86_64", "x86_64", 0, true},
        {"py3-none-musllinux_1_1_x86_64.manylinux_2_24_x86_64", "x86_64", 24, false},
    };
    EACH_CASE (c, cases) {
        struct wheel wheel = tagged(*state, "a", c->tag, "");
        struct platform platform = wheel_platform(&wheel);
        assert_text(platform.architecture ? platform.architecture->name : NULL, c->machine);
        assert_int_equal(platform.glibc_minor, c->glibc_minor);
        assert_int_equal(platform.musl, c->musl);
    }
}

static void tags_give_the_interpreter_folders(void **state)
{
    static const struct {
        const char *tag, *python, *chosen, *folders;
    } cases[] = {
        {"cp37-cp37m-any", "", "", "python3.7"},
        {"cp311-cp311-any", "", "python3.9", "python3.11"},
        {"cp313-cp313t-any", "", "", "python3.13t"},
        {"pp39-pypy39_pp73-any", "", "", "pypy3.9"},
        {"cp312-abi3-any", "<3.15", "", "python3.12 python3.13 python3.14"},
        {"cp36-abi3-any", "<3.9", "", "python3.7 python3.8"},
        {"cp399-abi3-any", "", "", "python3.99"},
        {"py2.py3-none-any", ">=3.12,<3.14", "", "python3.12 python3.13 python3.13t"},
        {"py3-none-any", "", "python3.9 python3.8", "python3.9 python3.8"},
    };
    EACH_CASE (c, cases) {
        struct wheel wheel =
            tagged(*state, "a", c->tag, arena_printf(*state, "Requires-Python: %s", c->python));
        struct strings chosen = words_of(*state, c->chosen);
        struct strings folders = wheel_python_folders(&wheel, &chosen, *state);
        assert_text(strings_join(*state, &folders, " "), c->folders);
    }
    struct wheel hopeless = tagged(*state, "a", "py3-none-any", "Requires-Python: <3");
    assert_int_equal(wheel_python_folders(&hopeless, &(struct strings){0}, *state).count, 1);
}

static void wheels_coexist_where_one_environment_fits_both(void **state)
{
    static const struct {
        const char *name, *tag;
        bool coexists;
    } cases[] = {
        {"b", "cp311-cp311-manylinux1_x86_64", true},
        {"b", "cp39-abi3-linux_x86_64", true},
        {"b", "py3-none-any", true},
        {"A.b", "py3-none-any", false},
        {"b", "cp312-cp312-manylinux1_x86_64", false},
        {"b", "cp312-abi3-manylinux1_x86_64", false},
        {"b", "py3-none-manylinux2014_aarch64", false},
        {"b", "cp311-cp311-musllinux_1_2_x86_64", false},
    };
    struct wheel ours = tagged(*state, "a_b", "cp311-cp311-manylinux_2_28_x86_64", "");
    EACH_CASE (c, cases) {
        struct wheel theirs = tagged(*state, c->name, c->tag, "");
        assert_int_equal(wheels_can_coexist(&ours, &theirs, *state), c->coexists);
        assert_int_equal(wheels_can_coexist(&theirs, &ours, *state), c->coexists);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(the_oldest_promise_counts),
        SANDBOX_TEST(tags_give_the_interpreter_folders),
        SANDBOX_TEST(wheels_coexist_where_one_environment_fits_both),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
