#include "patcher/catalog/catalog.h"

#include <fnmatch.h>

#include "patcher/base/text.h"
#include "tests/support/world_kit.h"

static struct catalog *load(struct arena *arena)
{
    struct catalog *catalog = ARENA_NEW(arena, struct catalog);
    struct error err;
    if (!catalog_load(catalog, NULL, arena, &err))
        fail_msg("%s", err.message);
    return catalog;
}

static void every_table_loads_and_every_row_can_be_found(void **state)
{
    const struct catalog *catalog = load(*state);
    assert_true(catalog->libraries.count && catalog->roles.count && catalog->callers.count
                && catalog->stacks.count);
    LIST_EACH (item, &catalog->libraries) {
        const struct catalog_library *row = *item;
        assert_int_equal(!row->distribution, !row->folder);
        if (!row->distribution || strpbrk(row->name, "*["))
            continue;
        assert_text(distribution_name_normalize(*state, row->distribution), row->distribution);
        struct catalog_rows rows = catalog_find(catalog, row->name, row->major, *state);
        size_t found = 0;
        LIST_EACH (other, &rows)
            found += text_equal((*other)->name, row->name)
                  && text_equal((*other)->distribution, row->distribution)
                  && text_equal((*other)->folder, row->folder);
        if (found != 1)
            fail_msg("%s of %s is listed %zu times", row->name, row->distribution, found);
    }
    /* The first row that matches decides, so a pattern must not hide a later name. */
    LIST_EACH (role, &catalog->roles)
        if (!strpbrk(role->name, "*["))
            assert_int_equal(catalog_roles(catalog, role->name), role->roles);
}

static void patterns_match_as_fnmatch_does(void **state)
{
    static const char *const pieces[] = {"a", "b", ".", "/", "*", "?", "[0-9]"};
    uint64_t seed = 1;
    size_t matches = 0;
    for (int round = 0; round < 20000; round++) {
        const char *pattern = "";
        for (size_t n = seeded_below(&seed, 4); n--;)
            pattern = arena_printf(*state, "%s%s", pattern,
                                   pieces[seeded_below(&seed, ARRAY_COUNT(pieces))]);
        char name[4] = "";
        for (size_t n = seeded_below(&seed, sizeof name); n--;)
            name[n] = "ab./1*?"[seeded_below(&seed, 7)];
        bool expected = fnmatch(pattern, name, FNM_PATHNAME) == 0;
        assert_int_equal(catalog_pattern_matches(pattern, name), expected);
        matches += expected;
    }
    assert_in_range(matches, 1000, 19000);
}

static void the_cuda_major_picks_the_wheel(void **state)
{
    static const struct {
        const char *name;
        unsigned major;
        const char *wheels;
    } cases[] = {
        {"libcublas.so.11", 0, "nvidia-cublas-cu11"},
        {"libcublas.so.11", 12, ""},
        {"libcurand.so.10", 12, "nvidia-curand-cu12"},
        {"libcurand.so.10", 0, "nvidia-curand-cu11 nvidia-curand-cu12 nvidia-curand"},
        {"libcuda.so.1", 0, ""},
    };
    const struct catalog *catalog = load(*state);
    EACH_CASE (c, cases) {
        struct catalog_rows rows = catalog_find(catalog, c->name, c->major, *state);
        struct strings wheels = {0};
        LIST_EACH (row, &rows)
            LIST_PUSH(*state, &wheels, (*row)->distribution);
        assert_text(strings_join(*state, &wheels, " "), c->wheels);
    }
    struct strings names = catalog_names(catalog, "libcudnn.so.*", 12, *state);
    assert_text(strings_join(*state, &names, " "), "libcudnn.so.9 libcudnn.so.8");
    /* Every start of a name finds it, on either side of the index's length. */
    LIST_EACH (row, &catalog->libraries) {
        const char *name = (*row)->name;
        bool is_listed = (*row)->distribution && !strpbrk(name, "*?[");
        for (int length = 1; is_listed && length <= CATALOG_START_LENGTH + 1; length++) {
            names = catalog_names(catalog, arena_printf(*state, "%.*s*", length, name), 0, *state);
            assert_true(strings_contain(&names, name));
        }
    }
}

static void only_some_names_settle_the_major(void **state)
{
    static const struct {
        const char *library, *distribution;
        unsigned major;
    } cases[] = {
        {"libcudart.so.11.0", "nvidia-cublas-cu11", 11},
        {"libnvrtc.so.12", "jax-cuda12-plugin", 12},
        {"libcublas.so.13", "cupy-cuda13x", 13},
        {"libcurand.so.10", "numpy", 0},
        {"libcudart.so", "scikit-cuda", 0},
        {"libz.so.1", "tool-cu99", 0},
    };
    const struct catalog *catalog = load(*state);
    EACH_CASE (c, cases) {
        assert_int_equal(catalog_major_of_library(catalog, catalog->stacks.items[0], c->library),
                         c->major);
        assert_int_equal(
            catalog_major_of_distribution(catalog, catalog->stacks.items[0], c->distribution),
            c->major);
    }
}

static void roles_and_folders_are_known(void **state)
{
    const struct catalog *catalog = load(*state);
    assert_int_equal(catalog_roles(catalog, "libnvidia-ptxjitcompiler.so.1"), ROLE_DRIVER);
    assert_int_equal(catalog_roles(catalog, "libc.so.6"), ROLE_C_LIBRARY | ROLE_MANYLINUX);
    assert_int_equal(catalog_roles(catalog, "libssl.so.3"), 0);
    assert_text(catalog_driver_meant_by(catalog, "libcuda.so"), "libcuda.so.1");
    assert_null(catalog_driver_meant_by(catalog, "libcuda.so.1"));
    assert_null(catalog_driver_meant_by(catalog, "libcudart.so"));
    assert_true(catalog_knows_folder(catalog, "nvidia/cublas/lib"));
    assert_false(catalog_knows_folder(catalog, "nvidia/cublas"));
    assert_true(catalog_folder_is_shared(catalog, "nvidia/cu13/lib"));
    assert_false(catalog_folder_is_shared(catalog, "nvidia/cublas/lib"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(every_table_loads_and_every_row_can_be_found),
        SANDBOX_TEST(patterns_match_as_fnmatch_does),
        SANDBOX_TEST(the_cuda_major_picks_the_wheel),
        SANDBOX_TEST(only_some_names_settle_the_major),
        SANDBOX_TEST(roles_and_folders_are_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
