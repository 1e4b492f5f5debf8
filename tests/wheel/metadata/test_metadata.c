#include "tests/support/base_kit.h"
#include "wheel/metadata/header.h"
#include "wheel/metadata/metadata.h"
#include "wheel/metadata/specifier.h"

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
        {"a; extra != 'b'", "a|||extra != 'b'|b"},
        {"a @ file:///x;y.whl ; extra == 'b'", "a|||extra == 'b'|b"},
        {"a@file:///x;y.whl", "a||||-"},
        {"a (>= 1.*,)", "a||>=1.*||-"},
        {"a[unclosed", "unreadable: a[unclosed"},
        {"a; os_name == 'nt' and (", "unreadable: a; os_name == 'nt' and ("},
        {"==1", "unreadable: ==1"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct metadata metadata =
            parse(arena_printf(*state, HEAD "Requires-Dist: %s\n", cases[i][0]), *state);
        assert_int_equal(metadata.requirements.count + metadata.unreadable.count, 1);
        const char *seen =
            arena_printf(*state, "unreadable: %s", strings_join(*state, &metadata.unreadable, ""));
        LIST_EACH (it, &metadata.requirements)
            seen = arena_printf(
                *state, "%s|%s|%s|%s|%s", it->name, strings_join(*state, &it->extras, " "),
                it->specifier, it->marker,
                it->marker_extras.count ? strings_join(*state, &it->marker_extras, " ") : "-");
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
    (void)state;
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        if ((marker_evaluate(cases[i].marker, &(struct marker_environment){0}, "a") == TRUTH_FALSE)
            != cases[i].never)
            fail_msg("%s", cases[i].marker);
}

static void one_python_version_is_derived_from_the_other(void **state)
{
    static const struct {
        const char *marker;
        struct marker_environment environment;
        enum truth truth;
    } cases[] = {
        {"python_full_version >= '3.11'", {.python_version = "3.11"}, TRUTH_TRUE},
        {"python_full_version == '3.11.*'", {.python_version = "3.11"}, TRUTH_TRUE},
        {"python_full_version < '3.10.2'", {.python_version = "3.11"}, TRUTH_FALSE},
        {"python_full_version < '3.11.3'", {.python_version = "3.11"}, TRUTH_UNKNOWN},
        {"python_version == '3.11'", {.python_full_version = "3.11.7"}, TRUTH_TRUE},
        {"implementation_version > '3.9'", {"3.11", .implementation = "cpython"}, TRUTH_TRUE},
        {"implementation_version > '3.9'", {"3.11", .implementation = "pypy"}, TRUTH_UNKNOWN},
        {"'nvidia' in variant_namespaces or os_name == 'posix'", {0}, TRUTH_TRUE},
    };
    (void)state;
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        if (marker_evaluate(cases[i].marker, &cases[i].environment, NULL) != cases[i].truth)
            fail_msg("%s", cases[i].marker);
}

static void the_sections_of_requires_txt_become_markers(void **state)
{
    struct slice text =
        slice_of_string("\xef\xbb\xbf"
                        "a>=1\r\n# note\n\n[:os_name == 'nt']\nb\n[GPU]\nc@ file:///c\n-e .\n"
                        " [t:os_name == 'a' or os_name == 'b'] \nd; python_version < '3'");
    struct metadata metadata = parse(HEAD, *state);
    for (int round = 0; round < 2; round++) {
        metadata_add_requires_txt(&metadata, text, *state);
        struct strings lines = {0};
        LIST_EACH (requirement, &metadata.requirements)
            LIST_PUSH(*state, &lines, requirement->text);
        assert_string_equal(strings_join(*state, &lines, "\n"),
                            "a>=1\nb ; os_name == 'nt'\nc@ file:///c ; extra == \"GPU\"\n"
                            "d; (python_version < '3') and "
                            "((os_name == 'a' or os_name == 'b') and (extra == \"t\"))");
        assert_string_equal(strings_join(*state, &metadata.unreadable, "\n"), "-e .");
    }
}

#define ADDED "Requires-Dist: x>=1\nRequires-Dist: y\n"

static void new_requirements_go_among_the_fields(void **state)
{
    static const char *const cases[][2] = {
        {HEAD "\nRequires-Dist: text\n", HEAD ADDED "\nRequires-Dist: text\n"},
        {HEAD "requires-dist: b\n >1\nA: b", HEAD "requires-dist: b\n >1\n" ADDED "A: b"},
        {HEAD "License: a\n  b", HEAD "License: a\n  b\n" ADDED},
        {"Name: a\r\n\r\n", "Name: a\r\nRequires-Dist: x>=1\r\nRequires-Dist: y\r\n\r\n"},
    };
    struct strings added = strings_split(*state, "x>=1 y", ' ');
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct buffer edited = {0};
        metadata_edit(slice_of_string(cases[i][0]), &added, &edited);
        assert_string_equal(buffer_text(&edited), cases[i][1]);
        buffer_release(&edited);
    }
}

static void joined_specifiers_keep_only_what_counts(void **state)
{
    static const char *const cases[][3] = {
        {"==9.1.0.70", "==9.*", "==9.1.0.70"},
        {"==9.*", "== 9.1.0.70", "==9.1.0.70"},
        {">=8.9,<9", "==8.*", ">=8.9,<9"},
        {">=8,!=7.1", ">=8.5, <10", ">=8.5,<10"},
        {"", NULL, ""},
        {">=1.*", "soon", ">=1"},
        {"==8.*", "==9.*", "==8.*,==9.*"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        assert_string_equal(specifiers_join(*state, cases[i][0], cases[i][1]), cases[i][2]);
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
        cmocka_unit_test(one_python_version_is_derived_from_the_other),
        SANDBOX_TEST(the_sections_of_requires_txt_become_markers),
        SANDBOX_TEST(new_requirements_go_among_the_fields),
        SANDBOX_TEST(joined_specifiers_keep_only_what_counts),
        cmocka_unit_test(requires_python_allows_a_minor_version_if_any_release_fits),
        cmocka_unit_test(tidying_changes_only_what_stops_an_installer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
