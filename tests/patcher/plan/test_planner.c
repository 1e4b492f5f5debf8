#include "patcher/plan/planner.h"

#include "tests/support/world_kit.h"

#define WHEEL "pkg-1-cp311-cp311-manylinux_2_28_x86_64.whl"
#define CUBLAS "nvidia/cublas/lib"
#define REQUIRES_CUBLAS "Requires-Dist: nvidia-cublas-cu12"

struct plan_case {
    struct paper_file files[6];
    const char *metadata;
    const char *edits;    /* each changed or added file, with its tag and path */
    const char *findings; /* all but notes; a `+` marks one that is fixed */
};

static const char *describe_edits(struct arena *arena, const struct view *view)
{
    static const char *const tags[] = {"none", "rpath", "runpath"};
    struct strings lines = {0};
    for (struct file_cursor it = view_all_files(view); file_cursor_next(&it);) {
        const struct search_path *path = view_search_path(view, it.file);
        if (it.file->kind == FILE_ADDED || view_edits(view, it.file))
            LIST_PUSH(arena, &lines,
                      arena_printf(arena, "%s %s=%s", it.file->listed_name, tags[path->tag],
                                   strings_join(arena, &path->entries, ":")));
    }
    return strings_join(arena, &lines, ", ");
}

static const char *plan(struct arena *arena, struct paper_world *paper,
                        const struct settings *settings)
{
    struct check before;
    struct findings findings = {0};
    struct error err;
    paper->settings = *settings;
    check_run(&before, &paper->model);
    assert_true(planner_run(&before, &findings, &err));
    check_release(&before);
    struct strings words = {0};
    LIST_EACH (finding, &findings)
        if ((*finding)->severity != SEVERITY_NOTE)
            LIST_PUSH(arena, &words,
                      arena_printf(arena, "%s%s", (*finding)->fixed ? "+" : "",
                                   finding_code_word(finding_code(*finding))));
    strings_sort(&words);
    return strings_join(arena, &words, " ");
}

static void expect(struct arena *arena, const struct settings *settings, struct plan_case c)
{
    struct wheel wheel = paper_wheel(arena, WHEEL, c.metadata ? c.metadata : "");
    struct paper_world *paper = paper_world(arena, wheel, c.files);
    const char *findings = plan(arena, paper, settings);
    assert_text(describe_edits(arena, &paper->model.view), c.edits);
    assert_text(findings, c.findings);
    /* Planning again finds nothing to add. */
    assert_null(strchr(plan(arena, paper, settings), '+'));
    assert_text(describe_edits(arena, &paper->model.view), c.edits);
}

#define CHECK(...) expect(*state, &(struct settings){0}, (struct plan_case){__VA_ARGS__})
#define CHECK_WITH(settings, ...) expect(*state, &(settings), (struct plan_case){__VA_ARGS__})
#define MODULE(...)                                                                                \
    {                                                                                              \
        .name = "pkg/module.so", __VA_ARGS__                                                       \
    }
#define LIBRARY(path)                                                                              \
    {                                                                                              \
        .name = (path)                                                                             \
    }

static void what_loads_is_left_alone(void **state)
{
    CHECK(.files = {MODULE(.needs = "liba.so.1 libc.so.6", .rpath = "$ORIGIN/libs"),
                    {.name = "pkg/libs/liba.so.1", .needs = "libb.so.1"},
                    LIBRARY("pkg/libs/libb.so.1")},
          .edits = "", .findings = "");
}

static void entries_are_appended_until_everything_loads(void **state)
{
    CHECK(.files = {MODULE(.needs = "liba.so.1", .runpath = "$ORIGIN/old"),
                    {.name = "pkg/a/liba.so.1", .needs = "libb.so.1"},
                    LIBRARY("pkg/b/libb.so.1")},
          .edits = "pkg/module.so runpath=$ORIGIN/old:$ORIGIN/a, "
                   "pkg/a/liba.so.1 runpath=$ORIGIN/../b",
          .findings = "+off-path +off-path");
}

static void the_tag_is_kept_or_chosen_to_hide_nothing(void **state)
{
    CHECK(.files = {MODULE(.needs = "liba.so.1", .rpath = "$ORIGIN"), LIBRARY("pkg/a/liba.so.1")},
          .edits = "pkg/module.so rpath=$ORIGIN:$ORIGIN/a", .findings = "+off-path");
    CHECK(.files = {MODULE(.needs = "liba.so.1 libm.so.6"), LIBRARY("pkg/a/liba.so.1")},
          .edits = "pkg/module.so runpath=$ORIGIN/a", .findings = "+off-path");
    CHECK(.files = {MODULE(.needs = "liba.so.1 libstdc++.so.6"), LIBRARY("pkg/a/liba.so.1")},
          .edits = "pkg/module.so rpath=$ORIGIN/a", .findings = "+off-path");
}

static void the_catalog_supplies_a_wheel_and_its_twin(void **state)
{
    const char *edits = "pkg/module.so runpath=$ORIGIN/../" CUBLAS
                        ":$ORIGIN/../../../../lib/python3.11/site-packages/" CUBLAS;
    CHECK(.files = {MODULE(.needs = "libcublas.so.12")}, .metadata = REQUIRES_CUBLAS,
          .edits = edits, .findings = "+off-path");
    CHECK(.files = {MODULE(.needs = "libcublas.so.12", .runpath = "$ORIGIN/../" CUBLAS)},
          .metadata = REQUIRES_CUBLAS, .edits = edits, .findings = "+split-layout");
}

static void a_library_under_another_name_gets_an_alias(void **state)
{
    CHECK(.files = {MODULE(.needs = "liba.so.1"), LIBRARY("pkg/a/liba-0123abcd.so.1")},
          .edits = "pkg/module.so runpath=$ORIGIN/a, pkg/a/liba.so.1 rpath=$ORIGIN",
          .findings = "+other-name");
    CHECK(.files = {MODULE(.needs = "liba.so.1"), LIBRARY("pkg/a/liba.so.2")}, .edits = "",
          .findings = "missing-library");
}

static void equal_candidates_are_not_guessed_between(void **state)
{
    CHECK(.files = {MODULE(.needs = "liba.so.1"), LIBRARY("pkg/a/liba.so.1"),
                    LIBRARY("pkg/b/liba.so.1")},
          .edits = "", .findings = "ambiguous-provider");
}

static void an_entry_that_would_change_another_name_is_refused(void **state)
{
    CHECK(.files = {MODULE(.needs = "liba.so.1 libz.so.1"), LIBRARY("pkg/a/liba.so.1"),
                    LIBRARY("pkg/a/libz.so.1")},
          .edits = "", .findings = "off-path unsafe-repair");
}

static void options_edit_what_the_rules_would_not(void **state)
{
    struct settings dropping = {.dropped_paths = words_of(*state, "/usr/local/*"),
                                .path_tag = PATH_TAG_RPATH};
    CHECK_WITH(dropping, .files = {MODULE(.runpath = "/usr/local/cuda/lib64:$ORIGIN")},
               .edits = "pkg/module.so rpath=$ORIGIN", .findings = "+absolute-path-entry");
    struct settings excluding = {.excluded = words_of(*state, "liba.*")};
    CHECK_WITH(excluding, .files = {MODULE(.needs = "liba.so.1"), LIBRARY("pkg/a/liba.so.1")},
               .edits = "", .findings = "");
    struct settings adding = {0};
    LIST_PUSH(*state, &adding.added_paths, (struct assignment){"module.so", "other"});
    LIST_PUSH(*state, &adding.added_paths, (struct assignment){"mistyped.so", "other"});
    CHECK_WITH(adding, .files = {MODULE(.needs = "libc.so.6")},
               .edits = "pkg/module.so runpath=$ORIGIN/../other"
                        ":$ORIGIN/../../../../lib/python3.11/site-packages/other",
               .findings = "unused-option");
}

static void a_purelib_wheel_with_a_library_moves_unless_told_not_to(void **state)
{
    static const struct paper_file files[] = {LIBRARY("pkg/liba.so.1"), {0}};
    struct wheel wheel = paper_wheel(*state, WHEEL, "");
    wheel.purelib = PURELIB_TRUE;
    for (int keep = 0; keep < 2; keep++) {
        struct paper_world *paper = paper_world(*state, wheel, files);
        plan(*state, paper, &(struct settings){.keep_purelib = keep});
        assert_int_equal(paper->model.view.index.made_platlib, !keep);
        assert_int_equal(view_schemes(&paper->model.view, paper->model.world->files.items[0]),
                         keep ? IN_PURELIB : IN_PLATLIB);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(what_loads_is_left_alone),
        SANDBOX_TEST(entries_are_appended_until_everything_loads),
        SANDBOX_TEST(the_tag_is_kept_or_chosen_to_hide_nothing),
        SANDBOX_TEST(the_catalog_supplies_a_wheel_and_its_twin),
        SANDBOX_TEST(a_library_under_another_name_gets_an_alias),
        SANDBOX_TEST(equal_candidates_are_not_guessed_between),
        SANDBOX_TEST(an_entry_that_would_change_another_name_is_refused),
        SANDBOX_TEST(options_edit_what_the_rules_would_not),
        SANDBOX_TEST(a_purelib_wheel_with_a_library_moves_unless_told_not_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
