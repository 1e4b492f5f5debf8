#include "patcher/loader/entries.h"

#include "patcher/base/path.h"
#include "tests/support/scene_kit.h"

#define CUBLAS "nvidia/cublas/lib"
#define PURE "lib/python3.11/site-packages/"
#define PLAT "lib64/python3.11/site-packages/"

/* The first object is pkg/user.so, or the script `user`. */
static struct paper_scene *scene_with(struct arena *arena, enum scheme scheme, const char *path)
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
    return paper_scene(arena, paper_wheel(arena, "pkg-1-cp311-cp311-linux_x86_64.whl", ""), files);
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
    const struct scene *scene = &scene_with(*state, SCHEME_ROOT, NULL)->scene;
    EACH_CASE (c, cases) {
        const char *to = path_fold(*state, path_join(*state, scene->site, (*c)[0]));
        assert_text(entry_between(scene, scene->objects.items[0]->folder, to), (*c)[1]);
    }
}

static void an_entry_is_present_in_any_spelling(void **state)
{
    struct scene *scene = &scene_with(*state, SCHEME_ROOT, "${ORIGIN}//a/../b/:$ORIGINc")->scene;
    assert_true(entry_is_present(scene, scene->objects.items[0], "$ORIGIN/b"));
    assert_false(entry_is_present(scene, scene->objects.items[0], "$ORIGIN/a"));
    assert_false(entry_is_present(scene, scene->objects.items[0], "$ORIGIN/c"));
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
        struct paper_scene *paper = scene_with(*state, c->scheme, c->path);
        struct object *file = paper->scene.objects.items[0];
        struct strings twins = entry_missing_twins(
            &paper->loader, file, file->linkage.entries.items[0], c->assume_either);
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
