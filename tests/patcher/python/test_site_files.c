#include "patcher/python/site_files.h"

#include "tests/support/base_kit.h"

static void a_pth_file_has_folders_and_code(void **state)
{
    struct pth_file pth;
    pth_file_parse(&pth,
                   slice_of_string("\xef\xbb\xbf/my project \r\n# no\n\n../up\rimports\n"
                                   "import finder; finder.install()\nimport\tother"),
                   "/env/site", *state);
    assert_string_equal(strings_join(*state, &pth.folders, "|"),
                        "/my project|/env/up|/env/site/imports");
    assert_string_equal(strings_join(*state, &pth.imports, "|"), "finder|other");
}

static void a_start_file_names_entry_points(void **state)
{
    struct pth_file start;
    start_file_parse(&start, slice_of_string("# a:b\n_p_loader:init\r\n/a/folder\n p.q :f\n"),
                     *state);
    assert_string_equal(strings_join(*state, &start.imports, "|"), "_p_loader|p.q");
    assert_int_equal(start.folders.count, 0);
}

static void each_backend_s_finder_is_read(void **state)
{
    static const char *const cases[][2] = {
        {"import sys\nMAPPING: dict[str, str] = {'p': '/w/p', 'ns.q': \"/it's\\\\q\"}\n"
         "NAMESPACES = {'ns': []}",
         "p=/w/p ns.q=/it's\\q"},
        {"MAPPING = {'p': '/caf\\udce9\\xa0'}", "p=/caf\xe9\xc2\xa0"},
        {"def install(a): pass\n\ninstall({'p': '/w/p/__init__.py', 'p.x': '/w/p/x.py', "
         "'m': '/w.d/m.py'}, {'p._c': 'p/_c.so'}, None, False)",
         "p=/w/p m=/w.d/m"},
        {"install(\n    'p',\n    {'p', 'q'},\n    '/w/build/cp311',\n    ['ninja'],\n)",
         "/w/build/cp311"},
        {"def init():\n finder = MesonpyMetaFinder('p', {'p'}, '/w/b', ['ninja'])", "/w/b"},
    };
    struct editable_finder finder;
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        assert_true(editable_finder_parse(&finder, slice_of_string(cases[i][0]), *state));
        struct strings found = {0};
        LIST_EACH (package, &finder)
            LIST_PUSH(*state, &found, arena_printf(*state, "%s=%s", package->name, package->path));
        if (finder.build_folder)
            LIST_PUSH(*state, &found, finder.build_folder);
        assert_string_equal(strings_join(*state, &found, " "), cases[i][1]);
    }
    assert_false(editable_finder_parse(&finder, slice_of_string("install()\nMAPPING"), *state));
}

static void a_direct_url_may_be_an_editable_folder(void **state)
{
    static const char *const cases[][2] = {
        {"{\"url\": \"file:///my%20p%zz\", \"dir_info\": {\"editable\": true}}", "1 /my p%zz"},
        {"\xef\xbb\xbf{\"url\": \"file://localhost/p\", \"dir_info\": {}, \"subdirectory\": \"s\"}",
         "0 /p/s"},
        {"{\"url\": \"file://elsewhere/p\", \"dir_info\": {\"editable\": true}}", "1 -"},
        {"{\"url\": \"file:///p.whl\", \"archive_info\": {}}", "0 -"},
    };
    struct direct_url url;
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        assert_true(direct_url_parse(&url, slice_of_string(cases[i][0]), *state));
        assert_string_equal(
            arena_printf(*state, "%d %s", url.editable, url.folder ? url.folder : "-"),
            cases[i][1]);
    }
    assert_false(direct_url_parse(&url, slice_of_string("[]"), *state));
    assert_false(direct_url_parse(&url, slice_of_string("{\"url\""), *state));
}

static void pyvenv_is_read_as_site_reads_it(void **state)
{
    struct pyvenv venv;
    pyvenv_parse(
        &venv,
        slice_of_string("\xef\xbb\xbfhome = /my base/bin \r\nversion_info=3.11.7.final.0\r\n"
                        " Include-System-Site-Packages = TRUE\r\n"),
        *state);
    assert_string_equal(venv.home, "/my base/bin");
    assert_string_equal(venv.version, "3.11");
    assert_true(venv.include_system_site_packages);

    pyvenv_parse(&venv, slice_of_string("version = x\ninclude-system-site-packages = 1"), *state);
    assert_null(venv.home);
    assert_null(venv.version);
    assert_false(venv.include_system_site_packages);

    pyvenv_parse(&venv, slice_of_string(""), *state);
    assert_true(venv.include_system_site_packages);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_pth_file_has_folders_and_code),
        SANDBOX_TEST(a_start_file_names_entry_points),
        SANDBOX_TEST(each_backend_s_finder_is_read),
        SANDBOX_TEST(a_direct_url_may_be_an_editable_folder),
        SANDBOX_TEST(pyvenv_is_read_as_site_reads_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
