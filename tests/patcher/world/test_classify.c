#include "patcher/world/classify.h"

#include <unistd.h>

#include "patcher/base/path.h"
#include "tests/support/world_kit.h"

#define PURE "split/lib/python3.11/site-packages"
#define PLAT "split/lib64/python3.11/site-packages"

static void make_tree(struct arena *arena)
{
    struct strings files = words_of(
        arena, PURE "/a/a.py " PLAT "/b/b.py split/bin/python3 target/a-1.dist-info/RECORD "
                    "target/a.whl plain/lib/python3.9/site-packages/a.py dist/a.whl dist/B.WHL "
                    "dist/notes usr/local/lib/python3.11/dist-packages/a.py other/notes");
    LIST_EACH (file, &files)
        sandbox_write(*file, "text");
    sandbox_write("other/program", OBJECT_MAGIC);
    sandbox_write(PLAT "/b/b.so", OBJECT_MAGIC);
    assert_int_equal(symlink("lib", "plain/lib64"), 0);
}

/* Context is in brackets. */
static const char *describe(struct arena *arena, const struct targets *targets)
{
    static const char *const types[] = {"wheel", "site", "folder", "file"};
    const char *here = path_resolve(arena, ".");
    struct strings parts = {0};
    LIST_EACH (target, targets)
        LIST_PUSH(arena, &parts,
                  arena_printf(arena, (*target)->context_only ? "(%s:%s)" : "%s:%s",
                               types[(*target)->type], path_inside(here, (*target)->resolved)));
    return strings_join(arena, &parts, " ");
}

static bool classify(struct arena *arena, struct targets *targets, const char *named,
                     const char *alongside, struct error *err)
{
    struct strings first = words_of(arena, named);
    struct strings second = words_of(arena, alongside);
    *targets = (struct targets){0};
    return targets_classify(targets, &first, &second, NULL, arena, err);
}

static void each_word_is_the_first_kind_that_fits(void **state)
{
    static const struct {
        const char *named, *alongside, *targets;
    } cases[] = {
        {"dist/a.whl", "", "wheel:dist/a.whl"},
        {"dist", "", "wheel:dist/B.WHL wheel:dist/a.whl"},
        {"target", "", "site:target"},
        {"split", "", "site:" PURE " site:" PLAT},
        {PURE, "", "site:" PURE " (site:" PLAT ")"},
        {PLAT "/b/b.so", "", "file:" PLAT "/b/b.so (site:" PLAT ") (site:" PURE ")"},
        {"plain", "", "site:plain/lib/python3.9/site-packages"},
        {"usr", "", "site:usr/local/lib/python3.11/dist-packages"},
        {"other", "", "folder:other"},
        {"other/program", "", "file:other/program"},
        {"other/notes", "", "wheel:other/notes"},
        {"other ./other/", "other", "folder:other"},
        {"dist/a.whl", "dist", "wheel:dist/a.whl (wheel:dist/B.WHL)"},
    };
    make_tree(*state);
    EACH_CASE (c, cases) {
        struct targets targets;
        struct error err;
        assert_true(classify(*state, &targets, c->named, c->alongside, &err));
        assert_text(describe(*state, &targets), c->targets);
    }
}

static void both_halves_are_one_environment(void **state)
{
    make_tree(*state);
    struct targets targets;
    struct error err;
    assert_true(classify(*state, &targets, "split plain", "", &err));
    assert_text(targets.items[0]->environment, targets.items[1]->environment);
    assert_string_not_equal(targets.items[0]->environment, targets.items[2]->environment);
    assert_text(targets.items[1]->python_folder, "python3.11");
    assert_text(targets.items[1]->interpreter, path_resolve(*state, "split/bin/python3"));
    assert_null(targets.items[2]->interpreter);
}

static void a_missing_path_is_named(void **state)
{
    struct targets targets;
    struct error err;
    assert_false(classify(*state, &targets, "chekc .", "", &err));
    assert_text(err.message, "chekc: No such file or directory");
    assert_false(classify(*state, &targets, ".", "gone", &err));
    assert_text(err.message, "gone: No such file or directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(each_word_is_the_first_kind_that_fits),
        SANDBOX_TEST(both_halves_are_one_environment),
        SANDBOX_TEST(a_missing_path_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
