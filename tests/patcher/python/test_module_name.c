#include "patcher/python/module_name.h"

#include "tests/support/base_kit.h"

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

static void names_come_apart(void **state)
{
    static const char *const systems[] = {"any", "gnu", "musl", "windows", "macos", "other"};
    static const char *const cases[][2] = {
        {"m.so", "m any - -"},
        {"m.abi3.so", "m any - - abi3"},
        {"m.cpython-36m-x86_64-linux-gnu.so", "m gnu python3.6 x86_64"},
        {"m.cpython-313td-powerpc64le-linux-musl.so", "m musl python3.13t ppc64le debug"},
        {"m.cpython-39-arm-linux-gnueabihf.so", "m gnu python3.9 armv7l"},
        {"m.cpython-34m.so", "m any python3.4 -"},
        {"m.cpython-311-darwin.so", "m macos python3.11 -"},
        {"m.cpython-313-aarch64-linux-android.so", "m other python3.13 -"},
        {"m.cpython-312-wasm32-emscripten.so", "m other python3.12 -"},
        {"m.pypy39-pp73-x86-linux-gnu.so", "m gnu pypy3.9 i686"},
        {"m.pypy310-pp73-win_amd64.pyd", "m windows pypy3.10 x86_64"},
        {"m.graalpy242-311-native-x86_64-linux.so", "m gnu graalpy3.11 x86_64"},
        {"m_d.cp311-win32.pyd", "m windows python3.11 i686 debug"},
        {"m.pyd", "m windows - -"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct module_name name;
        assert_true(module_name_parse(&name, cases[i][0], *state));
        assert_string_equal(arena_printf(*state, "%s %s %s %s%s%s", name.stem, systems[name.system],
                                         or_dash(name.python_folder), or_dash(name.machine),
                                         name.is_abi3 ? " abi3" : "", name.debug ? " debug" : ""),
                            cases[i][1]);
    }
}

static void other_names_are_refused(void **state)
{
    static const char *const cases[] = {
        "",
        ".so",
        "m",
        "m.py",
        "m.so.1",
        "m.abi3.so.6",
        "libpython3.11.so",
        "m.v2.abi3.so",
        "m..so",
        "m.cpython-.so",
        "m.cpython-311-.so",
        "m.cpython-311m-x86_64-linux-gnu.so",
        "m.abi3.pyd",
        "m.abi34.so",
        "m.dylib",
    };
    struct module_name name;
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        assert_false(module_name_parse(&name, cases[i], *state));
}

static void each_python_picks_its_own(void **state)
{
    static const struct {
        const char *file, *python;
        bool on_glibc, on_musl;
    } cases[] = {
        {"m.so", "python3.13t", true, true},
        {"m.so", "pypy3.9", false, false},
        {"m.abi3.so", "python3.13", true, true},
        {"m.abi3.so", "python3.13t", true, true},
        {"m.abi3.so", "python3.15t", false, false},
        {"m.abi3.so", "pypy3.9", false, false},
        {"m.abi3t.so", "python3.15t", true, true},
        {"m.abi3t.so", "python3.14", false, false},
        {"m.cpython-310-x86_64-linux-gnu.so", "python3.10", true, true},
        {"m.cpython-311-x86_64-linux-gnu.so", "python3.11", true, false},
        {"m.cpython-311-x86_64-linux-gnu.so", NULL, true, false},
        {"m.cpython-311-x86_64-linux-musl.so", "python3.11", false, true},
        {"m.cpython-311-x86_64-linux-gnu.so", "python3.12", false, false},
        {"m.cpython-313-x86_64-linux-gnu.so", "python3.13t", false, false},
        {"m.cpython-311d-x86_64-linux-gnu.so", "python3.11", false, false},
        {"m.cpython-311-aarch64-linux-gnu.so", "python3.11", false, false},
        {"m.cpython-311.so", "python3.11", false, false},
        {"m.cpython-311-darwin.so", "python3.11", false, false},
        {"m.pyd", NULL, false, false},
        {"m.pypy39-pp73-x86_64-linux-gnu.so", "pypy3.9", true, true},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct module_name name;
        assert_true(module_name_parse(&name, cases[i].file, *state));
        if (module_name_is_picked(&name, cases[i].python, "x86_64", false) != cases[i].on_glibc
            || module_name_is_picked(&name, cases[i].python, "x86_64", true) != cases[i].on_musl)
            fail_msg("%s in %s", cases[i].file, or_dash(cases[i].python));
    }
}

/* The encoded names are those of Python's own punycode codec. */
static void hooks_are_named_as_python_names_them(void **state)
{
    static const char *const cases[][3] = {
        {"_core", "PyInit__core", "PyModExport__core"},
        {"__init__", "PyInit_folder", "PyModExport_folder"},
        {"a-b", "PyInit_a_b", "PyModExport_a_b"},
        {"bücher", "PyInitU_bcher_kva", "PyModExportU_bcher_kva"},
        {"模块", "PyInitU_gfs105b", "PyModExportU_gfs105b"},
        {"é-x_😀ñ", "PyInitU__x__9la7b55806c", "PyModExportU__x__9la7b55806c"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct strings hooks = module_hooks(cases[i][0], "folder", *state);
        assert_string_equal(hooks.items[0], cases[i][1]);
        assert_string_equal(hooks.items[1], cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(names_come_apart),
        SANDBOX_TEST(other_names_are_refused),
        SANDBOX_TEST(each_python_picks_its_own),
        SANDBOX_TEST(hooks_are_named_as_python_names_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
