#include "patcher/base/text.h"
#include "patcher/ldso/process.h"
#include "tests/support/world_kit.h"

#define A PAPER_SITE "/A"
#define B PAPER_SITE "/B"

struct load_case {
    struct paper_file files[7]; /* the first is a program */
    const char *glibc, *musl;   /* as `describe` writes them; NULL leaves that loader out */
    const char *library_path;
};

/* The files that came in after the root, in order, and then each name that failed, after a `!`. */
static const char *describe(struct arena *arena, const struct load *load)
{
    struct strings words = {0};
    LIST_EACH (loaded, &load->loaded)
        if (*loaded != load->root)
            LIST_PUSH(arena, &words, (*loaded)->file->listed_name);
    LIST_EACH (dependency, &load->dependencies)
        if (dependency_failed(dependency) && dependency->name[0] != '/')
            LIST_PUSH(arena, &words, arena_printf(arena, "!%s", dependency->name));
    return strings_join(arena, &words, " ");
}

static const char *start(struct arena *arena, const struct load_case *c, bool musl)
{
    struct paper_world *paper = paper_installed_world(arena, c->files);
    struct file *program = paper->target.files.items[0];
    struct process process;
    paper->host.library_path = c->library_path;
    program->facts.interpreter = musl ? "/lib/ld-musl-x86_64.so.1" : NULL;
    process_start(&process, &paper->model.ldso, program, arena);
    return describe(arena, &process.startup);
}

static void expect(struct arena *arena, const struct load_case *c)
{
    assert_text(start(arena, c, false), c->glibc);
    if (c->musl)
        assert_text(start(arena, c, true), c->musl);
}

static void each_place_is_searched_in_its_turn(void **state)
{
    static const struct load_case cases[] = {
        {{{"program", .needs = "x", .rpath = A}, {.name = "A/x"}, {.name = "B/x"}},
         .glibc = "A/x",
         .musl = "B/x",
         .library_path = B},
        {{{"program", .needs = "x", .runpath = A}, {.name = "A/x"}, {.name = "B/x"}},
         .glibc = "B/x",
         .musl = "B/x",
         .library_path = B},
        {{{"program", .needs = "x", .runpath = "$ORIGIN/B:" A}, {.name = "A/x"}, {.name = "B/x"}},
         .glibc = "B/x",
         .musl = "B/x"},
        {{{"program", .needs = "x", .runpath = A}, {.name = "A/x"}, {.name = "/lib/x"}},
         .glibc = "A/x",
         .musl = "A/x"},
        {{{"program", .needs = "x y", .runpath = A},
          {.name = "/lib/x"},
          {.name = "/usr/lib/x"},
          {.name = "/usr/lib/y"}},
         .glibc = "/lib/x /usr/lib/y",
         .musl = "/lib/x /usr/lib/y"},
        {{{"program", .needs = "x"}, {.name = "/usr/local/lib/x"}},
         .glibc = "!x",
         .musl = "/usr/local/lib/x"},
        {{{"program", .needs = "x", .runpath = A ":" B},
          {"A/x", .is_foreign = true},
          {.name = "B/x"}},
         .glibc = "B/x"},
    };
    EACH_CASE (c, cases)
        expect(*state, c);
}

static void only_glibc_tells_the_two_tags_apart(void **state)
{
    static const struct load_case cases[] = {
        {{{"program", .needs = "x", .rpath = A}, {"A/x", .needs = "y"}, {.name = "A/y"}},
         .glibc = "A/x A/y",
         .musl = "A/x A/y"},
        {{{"program", .needs = "x", .runpath = A}, {"A/x", .needs = "y"}, {.name = "A/y"}},
         .glibc = "A/x !y",
         .musl = "A/x A/y"},
        {{{"program", .needs = "x", .rpath = A},
          {"A/x", .needs = "y", .runpath = B},
          {.name = "A/y"}},
         .glibc = "A/x !y",
         .musl = "A/x A/y"},
    };
    EACH_CASE (c, cases)
        expect(*state, c);
}

static void a_load_is_breadth_first_and_goes_on_past_a_failure(void **state)
{
    static const struct load_case cases[] = {
        {{{"program", .needs = "x gone y", .rpath = A},
          {"A/x", .needs = "z y", .runpath = B},
          {"A/y", .needs = "lost x"},
          {.name = "B/y"},
          {.name = "B/z"}},
         .glibc = "A/x A/y B/z !gone !lost",
         .musl = "A/x A/y B/z !gone !lost"},
        {{{"program", .needs = "x y", .rpath = A}, {"A/x", .soname = "y"}},
         .glibc = "A/x",
         .musl = "A/x !y"},
    };
    EACH_CASE (c, cases)
        expect(*state, c);
}

static void only_glibc_follows_filters(void **state)
{
    static const struct load_case cases[] = {
        {{{"program", .needs = "x", .rpath = A}, {"A/x", .filters = "real"}},
         .glibc = "A/x !real",
         .musl = "A/x"},
        {{{"program", .needs = "x", .rpath = A}, {"A/x", .auxiliaries = "real"}},
         .glibc = "A/x",
         .musl = "A/x"},
        {{{"program", .needs = "x", .rpath = A},
          {"A/x", .auxiliaries = "real"},
          {"A/real", .needs = "z"}},
         .glibc = "A/x A/real !z",
         .musl = "A/x"},
        /* The filter's library asks for z before y does. */
        {{{"program", .needs = "x y", .rpath = A},
          {"A/x", .filters = "real"},
          {"A/y", .needs = "z"},
          {"A/real", .needs = "z", .runpath = B},
          {.name = "A/z"},
          {.name = "B/z"}},
         .glibc = "A/x A/real A/y B/z",
         .musl = "A/x A/y A/z"},
        {{{"program", .needs = "x", .rpath = A},
          {"A/x", .filters = "y"},
          {"A/y", .filters = "x y"}},
         .glibc = "A/x A/y",
         .musl = "A/x"},
    };
    EACH_CASE (c, cases)
        expect(*state, c);
}

static const struct paper_file TWO_MODULES[] = {
    {"program", .needs = "base"},
    {"A/module.so", .needs = "x base", .runpath = "$ORIGIN"},
    {"B/module.so", .needs = "x", .runpath = "$ORIGIN"},
    {.name = "/lib/base"},
    {.name = "A/base"},
    {.name = "A/x"},
    {.name = "B/x"},
    {0},
};

static void a_rollback_forgets_only_what_came_after_its_mark(void **state)
{
    struct paper_world *paper = paper_installed_world(*state, TWO_MODULES);
    const struct file *first = paper_find(paper, "A/module.so");
    const struct file *second = paper_find(paper, "B/module.so");
    struct process process;
    struct load earliest;
    struct load load;
    process_start(&process, &paper->model.ldso, paper_find(paper, "program"), *state);
    size_t mark = process_mark(&process);
    process_open(&process, first, &earliest);
    process_open(&process, second, &load);
    assert_text(describe(*state, &load), "");
    assert_ptr_equal(load.dependencies.items[0].loaded->file, paper_find(paper, "A/x"));

    process_rollback(&process, mark);
    process_open(&process, second, &load);
    assert_text(describe(*state, &load), "B/x");
    process_rollback(&process, mark);
    process_open(&process, first, &load);
    assert_text(describe(*state, &load), "A/x");
    assert_text(describe(*state, &earliest), "A/x");
}

static void the_loader_sees_the_plan_and_then_its_absence(void **state)
{
    static const struct paper_file files[] = {{"program", .needs = "x"}, {.name = "A/x"}, {0}};
    struct paper_world *paper = paper_installed_world(*state, files);
    const struct file *program = paper_find(paper, "program");
    struct view *view = &paper->model.view;
    view_apply(view, (struct edit){.kind = EDIT_ADD_ENTRY, .file = program, .text = A});
    view_apply(view, (struct edit){.kind = EDIT_SET_TAG, .file = program, .tag = PATH_TAG_RUNPATH});
    view_apply(view, (struct edit){.kind = EDIT_REMOVE_FILE, .file = paper_find(paper, "A/x")});
    static const char *const outcomes[] = {"!x", NULL, "A/x", "!x"};
    for (size_t count = ARRAY_COUNT(outcomes); count-- > 0;) {
        struct process process;
        view_truncate(view, count);
        process_start(&process, &paper->model.ldso, program, *state);
        if (outcomes[count])
            assert_text(describe(*state, &process.startup), outcomes[count]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(each_place_is_searched_in_its_turn),
        SANDBOX_TEST(only_glibc_tells_the_two_tags_apart),
        SANDBOX_TEST(a_load_is_breadth_first_and_goes_on_past_a_failure),
        SANDBOX_TEST(only_glibc_follows_filters),
        SANDBOX_TEST(a_rollback_forgets_only_what_came_after_its_mark),
        SANDBOX_TEST(the_loader_sees_the_plan_and_then_its_absence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
