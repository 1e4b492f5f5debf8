#include "patcher/resolve/entries.h"

#include "patcher/base/path.h"
#include "tests/support/world_kit.h"

#define CUBLAS "nvidia/cublas/lib"
#define PURE "lib/python3.11/site-packages/"
#define PLAT "lib64/python3.11/site-packages/"

/* The first file is pkg/user.so, or the script `user`. */
static struct model *model_with(struct arena *arena, enum scheme scheme, const char *path)
{
    const struct paper_file files[] = {
        {.name = scheme == SCHEME_SCRIPTS ? "user" : "pkg/user.so",
         .runpath = path,
         .scheme = scheme},
        {.name = "pkg/plat/liba.so", .scheme = SCHEME_PLATLIB},
        {.name = "pkg/pure/libb.so", .scheme = SCHEME_PURELIB},
        {.name = "lib/libdata.so", .scheme = SCHEME_DATA},
        {0},
    };
    return &paper_world(arena, paper_wheel(arena, "pkg-1-cp311-cp311-linux_x86_64.whl", ""), files)
                ->model;
}

static void an_entry_is_the_way_from_origin(void **state)
{
    static const char *const cases[][2] = {
        {"pkg", "$ORIGIN"},
        {"pkg/libs", "$ORIGIN/libs"},
        {CUBLAS, "$ORIGIN/../" CUBLAS},
        {"../..", "$ORIGIN/../../../../lib"}, /* by way of the prefix, which suits lib64 too */
        {"a:b", NULL},
        {"$LIB", NULL},
    };
    const struct world *world = model_with(*state, SCHEME_ROOT, NULL)->world;
    EACH_CASE (c, cases) {
        const char *to = path_fold(*state, path_join(*state, world->site, (*c)[0]));
        assert_text(entry_between(world, world->files.items[0]->folder, to), (*c)[1]);
    }
}

static void an_entry_is_present_in_any_spelling(void **state)
{
    struct model *model = model_with(*state, SCHEME_ROOT, "${ORIGIN}//a/../b/:$ORIGINc");
    struct entry_set present = entry_set_of(model, model->world->files.items[0], *state);
    assert_false(entry_set_add(&present, "$ORIGIN/b"));
    assert_true(entry_set_add(&present, "$ORIGIN/a"));
    assert_true(entry_set_add(&present, "$ORIGIN/c"));
}

static void an_entry_into_the_other_half_gets_a_twin(void **state)
{
    static const struct {
        enum scheme scheme;
        bool assume_either;
        const char *path, *twins; /* of its first entry */
    } cases[] = {
        {SCHEME_PLATLIB, false, "$ORIGIN/../" CUBLAS, "$ORIGIN/../../../../" PURE CUBLAS},
        {SCHEME_PURELIB, false, "$ORIGIN/../" CUBLAS, "$ORIGIN/../../../../" PLAT CUBLAS},
        {SCHEME_PLATLIB, false, "$ORIGIN/pure", "$ORIGIN/../../../../" PURE "pkg/pure"},
        {SCHEME_PURELIB, false, "$ORIGIN/plat", "$ORIGIN/../../../../" PLAT "pkg/plat"},
        {SCHEME_SCRIPTS, false, "$ORIGIN/../" PURE CUBLAS, "$ORIGIN/../" PLAT CUBLAS},
        {SCHEME_PLATLIB, false, "$ORIGIN/../../..", "$ORIGIN/../../../../lib"},
        {SCHEME_PLATLIB, true, "$ORIGIN/../other", "$ORIGIN/../../../../" PURE "other"},
        {SCHEME_PLATLIB, false, "$ORIGIN/../other", ""},
        {SCHEME_PLATLIB, false, "$ORIGIN/plat", ""},
        {SCHEME_PLATLIB, false, "/opt/" CUBLAS, ""},
        {SCHEME_PURELIB, false, "$ORIGIN/../../../../" PURE CUBLAS, ""},
        {SCHEME_PLATLIB, false, "$ORIGIN/../" CUBLAS ":${ORIGIN}/../../../../" PURE CUBLAS "/", ""},
    };
    EACH_CASE (c, cases) {
        struct model *model = model_with(*state, c->scheme, c->path);
        const struct file *file = model->world->files.items[0];
        struct entry_set present = entry_set_of(model, file, *state);
        struct strings all =
            entry_twins(model, file, file->search_path.entries.items[0], c->assume_either);
        struct strings twins = {0};
        LIST_EACH (twin, &all)
            if (entry_set_add(&present, *twin))
                LIST_PUSH(*state, &twins, *twin);
        assert_text(strings_join(*state, &twins, ":"), c->twins);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(an_entry_is_the_way_from_origin),
        SANDBOX_TEST(an_entry_is_present_in_any_spelling),
        SANDBOX_TEST(an_entry_into_the_other_half_gets_a_twin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
