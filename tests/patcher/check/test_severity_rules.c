#include "patcher/check/check.h"
#include "tests/support/world_kit.h"

#define WHEEL "pkg-1-cp311-cp311-manylinux_2_28_x86_64.whl"
#define GONE "libgone.so.1"
#define THERE "libthere.so.1"
#define HASHED "libgone-0123abcd.so.1"
#define DRIVER "libcuda.so.1"

struct severity_case {
    const char *rule;
    struct paper_file files[5];
    const char *installed, *in_wheel; /* the findings; NULL leaves the wheel out */
    bool first_is_named, force;
};

static const struct severity_case CASES[] = {
    {"what loads is no finding",
     {{"a/module.so", .needs = THERE, .runpath = "$ORIGIN"}, {.name = "a/" THERE}},
     .installed = "",
     .in_wheel = ""},
    {"a module whose library is there to be had is an error, however many others load",
     {{"a/module.so", .needs = THERE},
      {.name = "b/module.so"},
      {.name = "c/module.so"},
      {.name = "lib/" THERE}},
     .installed = "error off-path",
     .in_wheel = "error off-path"},
    {"a hashed library that no RECORD lists is absent, and a wheel should have held it",
     {{"a/module.so", .needs = HASHED}, {.name = "b/module.so"}, {.name = "c/module.so"}},
     .installed = "warning deleted-file",
     .in_wheel = "error deleted-file"},
    {"a library that nobody has is a warning while another module loads",
     {{"a/module.so", .needs = GONE}, {"b/module.so", .needs = GONE}, {.name = "c/module.so"}},
     .installed = "warning missing-library",
     .in_wheel = "warning missing-library"},
    {"and an error if none does, though a wheel's host may have it",
     {{"a/module.so", .needs = GONE}, {"b/module.so", .needs = GONE}},
     .installed = "error missing-library",
     .in_wheel = "warning missing-library"},
    {"a file that is named must load",
     {{"a/module.so", .needs = GONE}, {.name = "b/module.so"}},
     .installed = "error missing-library",
     .first_is_named = true},
    {"a program inside a package is unreached",
     {{"a/program", .needs = GONE}},
     .installed = "note missing-library",
     .in_wheel = "warning missing-library"},
    {"and one in the environment's bin is optional",
     {{"../../../bin/program", .needs = GONE}, {.name = "a/module.so"}},
     .installed = "warning missing-library"},
    {"a library that no entry point reaches is a warning",
     {{"a/libplugin.so", .needs = THERE}, {.name = "a/module.so"}, {.name = "lib/" THERE}},
     .installed = "warning off-path",
     .in_wheel = "warning off-path"},
    {"and a note if a module loads what it needs",
     {{"a/libplugin.so", .needs = THERE},
      {"a/module.so", .needs = THERE, .runpath = "$ORIGIN/../lib"},
      {.name = "lib/" THERE}},
     .installed = "note loaded-first",
     .in_wheel = "note loaded-first"},
    {"plain libraries that Python does not name are unreached",
     {{"a/libone.so", .needs = GONE}},
     .installed = "note missing-library",
     .in_wheel = "warning missing-library"},
    {"whether or not another loads",
     {{"a/libone.so", .needs = GONE}, {.name = "a/libtwo.so"}},
     .installed = "note missing-library",
     .in_wheel = "warning missing-library"},
    {"an unused library outside the site folder is a note",
     {{"../../libone.so", .needs = GONE}, {.name = "a/module.so"}},
     .installed = "note missing-library"},
    {"unless it may be repaired",
     {{"../../libone.so", .needs = THERE}, {.name = "a/module.so"}, {.name = "lib/" THERE}},
     .installed = "warning off-path",
     .force = true},
    {"a filter needs its library",
     {{"a/module.so", .filters = THERE}, {.name = "lib/" THERE}},
     .installed = "error off-path",
     .in_wheel = "error off-path"},
    {"but not an auxiliary one",
     {{"a/module.so", .auxiliaries = THERE}, {.name = "lib/" THERE}},
     .installed = "note optional-library",
     .in_wheel = "note optional-library"},
    {"the driver is the host's to have",
     {{"a/module.so", .needs = DRIVER}},
     .installed = "warning no-driver",
     .in_wheel = "note no-driver"},
    {"a module for another machine is an error",
     {{"a/module.so", .is_foreign = true}},
     .installed = "error wrong-architecture",
     .in_wheel = "error wrong-architecture"},
    {"unless there is one for this machine too",
     {{"a/module.so", .is_foreign = true}, {.name = "b/module.so"}},
     .installed = "note wrong-architecture",
     .in_wheel = "note wrong-architecture"},
    {"an absolute entry matters only while the wheel can still go elsewhere",
     {{"a/module.so", .runpath = "/opt/build"}},
     .installed = "note absolute-path-entry",
     .in_wheel = "warning absolute-path-entry"},
};

static void expect(const struct severity_case *c, struct paper_world *paper, const char *expected)
{
    static const char *const severities[] = {"note", "warning", "error"};
    struct arena *arena = paper->model.arena;
    paper->settings.force = c->force;
    paper->target.files.items[0]->is_named = c->first_is_named;
    struct check check;
    check_run(&check, &paper->model);
    struct strings found = {0};
    LIST_EACH (finding, &check.findings)
        LIST_PUSH(arena, &found,
                  arena_printf(arena, "%s %s", severities[(*finding)->severity],
                               finding_code_word(finding_code(*finding))));
    check_release(&check);
    model_release(&paper->model);
    assert_text(arena_printf(arena, "%s: %s", c->rule, strings_join(arena, &found, ", ")),
                arena_printf(arena, "%s: %s", c->rule, expected));
}

static void in_an_environment(void **state)
{
    EACH_CASE (c, CASES)
        expect(c, paper_installed_world(*state, c->files), c->installed);
}

static void in_a_wheel(void **state)
{
    EACH_CASE (c, CASES)
        if (c->in_wheel)
            expect(c, paper_world(*state, paper_wheel(*state, WHEEL, ""), c->files), c->in_wheel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(in_an_environment),
        SANDBOX_TEST(in_a_wheel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
