/* Each test traces a small program under the real loader. */
#include "patcher/ldso/trace.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "patcher/base/path.h"
#include "tests/support/base_kit.h"

/* Each argument is a step: a letter that says what to do, and a name. */
static const char OPENER[] = "#include <dlfcn.h>\n#include <unistd.h>\n"
                             "int main(int count, char **steps) {\n"
                             "    for (void *last = 0; *++steps;) {\n"
                             "        char *name = *steps + 2;\n"
                             "        switch (**steps) {\n"
                             "        case 'o': last = dlopen(name, RTLD_NOW); break;\n"
                             "        case 'l': last = dlopen(name, RTLD_LAZY); break;\n"
                             "        case 'n': dlopen(name, RTLD_NOW | RTLD_NOLOAD); break;\n"
                             "        case 's': dlsym(last, name); break;\n"
                             "        case 'c': ((void (*)(void))dlsym(last, name))(); break;\n"
                             "        case 'x': dlclose(last); break;\n"
                             "        case 'e': _exit(1);\n"
                             "}}}\n";

static const char BUILD[] =
    "set -e; mkdir lib far; ln -s lib link\n"
    "library() { out=$1; code=$2; shift 2; echo \"$code\" | cc -shared -fPIC -xc - -o $out \"$@\"; "
    "}\n"
    "cc opener.c -o opener -ldl -Wl,-rpath,$PWD/link\n"
    "echo 'V1 { global: f; };' >v1; echo 'V2 { global: f; };' >v2\n"
    "library far/libfar.so 'void f(void) {}' -Wl,--version-script=v2,-soname,libfar.so\n"
    "library far/libold.so 'void f(void) {}' -Wl,--version-script=v1,-soname,libfar.so\n"
    "library lib/libuser.so 'void f(void); void g(void) { f(); }' -Lfar -lfar\n"
    "library lib/libgap.so 'void gone(void); void g(void) { gone(); }' -Wl,-z,lazy\n";

static struct trace traced(const char *command, struct arena *arena)
{
    struct trace trace;
    struct error err;
    if (!trace_run(&trace, command, arena, &err))
        fail_msg("%s", err.message);
    return trace;
}

static int build_programs(void **state)
{
    sandbox_enter(state);
    sandbox_write("opener.c", OPENER);
    sandbox_write("tmp/keep", "");
    setenv("TMPDIR", path_resolve(*state, "tmp"), 1);
    return traced(BUILD, *state).status;
}

/* What happened to the files of this folder, with paths from it. */
static const char *story(const char *command, struct arena *arena)
{
    struct trace trace = traced(command, arena);
    const char *here = path_resolve(arena, ".");
    struct strings lines = {0};
    LIST_EACH (load, &trace) {
        if (load->found && !path_inside(here, load->found))
            continue;
        LIST_PUSH(arena, &lines,
                  arena_printf(arena, "%s %s %s: %s%s%s", path_inside(here, load->requester),
                               load->opened ? "opens" : "needs", load->name,
                               load->found ? path_inside(here, load->found) : "failed",
                               load->loaded_later ? " later" : "",
                               load->is_last_failure ? " last" : ""));
    }
    LIST_EACH (error, &trace.errors)
        LIST_PUSH(arena, &lines,
                  arena_printf(arena, "%s lacks %s", path_inside(here, error->file),
                               error->symbol ? error->symbol : error->version));
    return strings_join(arena, &lines, "; ");
}

static void loads_and_errors_are_told_apart(void **state)
{
    static const char *const cases[][2] = {
        {"./opener o:liba.so o:liba.so o:libb.so; PATH=$PWD opener o:liba.so o:libb.so",
         "opener opens liba.so: failed; opener opens libb.so: failed last"},
        {"./opener o:libuser.so",
         "opener opens libuser.so: lib/libuser.so; lib/libuser.so needs libfar.so: failed last"},
        {"./opener o:libfar.so o:far/libfar.so",
         "opener opens libfar.so: failed later last; opener opens far/libfar.so: far/libfar.so"},
        {"./opener o:libfar.so; ./opener o:far/libfar.so",
         "opener opens libfar.so: failed last; opener opens far/libfar.so: far/libfar.so"},
        {"./opener n:libgap.so 'l:$ORIGIN/lib/libgap.so' l:./link/libgap.so",
         "opener opens $ORIGIN/lib/libgap.so: lib/libgap.so; "
         "opener opens ./link/libgap.so: lib/libgap.so"},
        {"./opener o:libgap.so", "opener opens libgap.so: lib/libgap.so; lib/libgap.so lacks gone"},
        {"./opener l:libgap.so c:g",
         "opener opens libgap.so: lib/libgap.so; lib/libgap.so lacks gone"},
        {"./opener l:libgap.so s:probe x: l:libgap.so s:probe e:",
         "opener opens libgap.so: lib/libgap.so"},
        {"./opener o:far/libold.so o:libuser.so",
         "opener opens far/libold.so: far/libold.so; opener opens libuser.so: lib/libuser.so; "
         "lib/libuser.so lacks V2"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        assert_string_equal(story(cases[i][0], *state), cases[i][1]);
}

static void the_end_of_the_command_is_kept(void **state)
{
    struct trace trace = traced("cd /; seq 20; echo why >&2; exit 5", *state);
    assert_string_equal(trace.last_output, "14\n15\n16\n17\n18\n19\n20\nwhy");
    assert_int_equal(trace.status, 5);
    assert_true(trace.saw_loader);
    assert_false(traced("echo only the shell", *state).saw_loader);
    assert_string_equal(sandbox_names(*state, "tmp"), "keep");
}

static void trace_until_told_to_end(void)
{
    struct arena arena = {0};
    traced(arena_printf(&arena, "kill -TERM %d; exec sleep 600", (int)getpid()), &arena);
}

static void a_signal_ends_the_command_and_leaves_no_logs(void **state)
{
    int status = sandbox_fork(trace_until_told_to_end);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
    assert_string_equal(sandbox_names(*state, "tmp"), "keep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loads_and_errors_are_told_apart),
        cmocka_unit_test(the_end_of_the_command_is_kept),
        cmocka_unit_test(a_signal_ends_the_command_and_leaves_no_logs),
    };
    return cmocka_run_group_tests(tests, build_programs, sandbox_leave);
}
