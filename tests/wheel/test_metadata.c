#include "tests/support/base_kit.h"
#include "wheel/header.h"
#include "wheel/metadata.h"

#define HEAD "Metadata-Version: 2.1\nName: a\nVersion: 1\n"

static struct metadata parse(const char *text, struct arena *arena)
{
    struct metadata metadata;
    metadata_parse(&metadata, slice_of_string(text), arena);
    return metadata;
}

static void every_spelling_of_the_file_reads_alike(void **state)
{
    static const char *const texts[] = {
        "Metadata-Version: 2.1\nName: A_b\nVersion: 1.0\nRequires-Dist: c >=2\n",
        "\xef\xbb\xbfMetadata-Version: 2.1\r\nName: A_b\r\nVersion: 1.0\r\nRequires-Dist: c>=2",
        "\n\nmetadata-version:2.1\rNAME:a.b \rversion:\t1.0\t\rrequires-dist: c\r (>= 2) \r",
        "Metadata-Version: 2.1\n\nName: a-b\n\nVersion: 1.0\n\nRequires-Dist: c>=2\n\nSome text\n",
        ("Metadata-Version: 2.1\nName: a-b\nVersion: 1.0\nLicense: x\n  \n  Requires-Dist: no\n"
         "Name: second\nRequires-Dist: c>=2\n\nRequires-Dist: in-the-description\n"),
    };
    for (size_t i = 0; i < ARRAY_COUNT(texts); i++) {
        struct metadata metadata = parse(texts[i], *state);
        assert_string_equal(metadata.name, "a-b");
        assert_string_equal(metadata.version, "1.0");
        assert_null(metadata.requires_python);
        assert_int_equal(metadata.requirements.count, 1);
        assert_string_equal(metadata.requirements.items[0].specifier, ">=2");
    }
    assert_null(parse("", *state).name);
}

static void requirements_are_taken_apart(void **state)
{
    static const char *const cases[][2] = {
        {"nvidia_cublas-CU11 (==11.10.3.66)", "nvidia-cublas-cu11||==11.10.3.66||-"},
        {"jax [cuda12, With_X] >=0.4, <1", "jax|cuda12 with-x|>=0.4,<1||-"},
        {"a;extra=='And_Cuda'", "a|||extra=='And_Cuda'|and-cuda"},
        {"a ; os_name == 'x' or (\"b\" == extra)", "a|||os_name == 'x' or (\"b\" == extra)|b"},
        {"a; extra != 'b'", "a|||extra != 'b'|-"},
        {"a @ file:///x;y.whl ; extra == 'b'", "a|||extra == 'b'|b"},
        {"a@file:///x;y.whl", "a||||-"},
        {"a[unclosed", "skipped"},
        {"==1", "skipped"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct metadata metadata =
            parse(arena_printf(*state, HEAD "Requires-Dist: %s\n", cases[i][0]), *state);
        const char *seen = "skipped";
        LIST_EACH (it, &metadata.requirements)
            seen = arena_printf(*state, "%s|%s|%s|%s|%s", it->name,
                                strings_join(*state, &it->extras, " "), it->specifier, it->marker,
                                it->extra ? it->extra : "-");
        assert_string_equal(seen, cases[i][1]);
    }
}

static void a_marker_rules_linux_out_only_when_it_is_certain(void **state)
{
    static const struct {
        const char *marker;
        bool never;
    } cases[] = {
        {"platform_system == \"Linux\" and platform_machine == \"x86_64\"", false},
        {"platform_system == 'Windows'", true},
        {"'darwin' == sys_platform and python_version < '3.9'", true},
        {"sys_platform == 'darwin' or python_version < '3.9'", false},
        {"sys_platform != 'linux'", true},
        {"sys_platform != 'win32'", false},
        {"'linux' not in sys_platform", true},
        {"sys_platform in 'linux darwin'", false},
        {"os_name == 'nt' and extra == 'a' or os_name == 'posix'", false},
        {"os_name == 'nt' and (extra == 'a' or os_name == 'posix')", true},
        {"os_name == 'nt' and (", false},
        {"os_name == 'nt", false},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct metadata metadata =
            parse(arena_printf(*state, HEAD "Requires-Dist: b; %s\n", cases[i].marker), *state);
        if (metadata.requirements.items[0].never_on_linux != cases[i].never)
            fail_msg("%s", cases[i].marker);
    }
}

static void requires_python_allows_a_minor_version_if_any_release_fits(void **state)
{
    static const char *const cases[][2] = {
        /* for 3.7 to 3.12 */
        {NULL, "yyyyyy"},      {">=3.9", "--yyyy"},
        {">3.8", "-yyyyy"},    {">=3.8.6,<3.11", "-yyy--"},
        {"<=3.9", "yyy---"},   {"==3.10.*", "---y--"},
        {"==3.10", "---y--"},  {"!=3.8.*, !=3.9.0", "y-yyyy"},
        {"~=3.9", "--yyyy"},   {"~=3.9.2", "--y---"},
        {">=3.8.*", "-yyyyy"}, {"<3.12.0a0", "yyyyy-"},
        {"<3", "------"},      {"soon, >=3.11", "----yy"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        char seen[7] = "";
        for (unsigned minor = 7; minor <= 12; minor++)
            seen[minor - 7] =
                metadata_allows_python(&(struct metadata){.requires_python = cases[i][0]}, minor)
                    ? 'y'
                    : '-';
        assert_string_equal(seen, cases[i][1]);
    }
    (void)state;
}

static void tidying_changes_only_what_stops_an_installer(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {HEAD "Summary: x  \n\n\nA: text \n", NULL},
        {"metadata-version: 2.1\r\nname: a\r\nversion: 1", NULL},
        {"Name: a\n\nNo: version\n\n", NULL},
        {"\xef\xbb\xbf\n" HEAD "\nText", HEAD "\nText"},
        {"Metadata-Version: 2.1 \nName: a\t\nVersion: 1 \n", HEAD},
        {"Metadata-Version: 2.1\n\nName: a\n\nVersion: 1\n\nSome text", HEAD "\nSome text"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct buffer tidy = {0};
        header_tidy(slice_of_string(cases[i][0]), &metadata_format, &tidy);
        assert_string_equal(buffer_text(&tidy), cases[i][cases[i][1] != NULL]);
        buffer_release(&tidy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(every_spelling_of_the_file_reads_alike),
        SANDBOX_TEST(requirements_are_taken_apart),
        SANDBOX_TEST(a_marker_rules_linux_out_only_when_it_is_certain),
        cmocka_unit_test(requires_python_allows_a_minor_version_if_any_release_fits),
        cmocka_unit_test(tidying_changes_only_what_stops_an_installer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
