#include "tests/support/base_kit.h"
#include "wheel/metadata/naming.h"
#include "wheel/metadata/tag.h"

static void valid_names_come_back_exactly(void **state)
{
    static const char *const names[] = {
        "torch-1.13.0-cp37-cp37m-manylinux1_x86_64.whl",
        "torch-2.1.0+cu118-cp311-cp311-linux_x86_64.whl",
        "nvidia_cudnn_cu11-8.5.0.96-2-py3-none-manylinux1_x86_64.whl",
        "Zope.Interface-1!5.0rc1-0a_b-py2.py3-none-any.whl",
        "_a-1-1+x-PY3-None-ANY.whl",
        "a-1-py3-none-any-x86_64_v3.whl",
        "a-1-2-py3-none-any-null.whl",
    };
    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        struct wheel_name name;
        assert_true(wheel_name_parse(&name, names[i], *state));
        assert_string_equal(wheel_name_format(&name, *state), names[i]);
    }
}

static void the_parts_are_split(void **state)
{
    struct wheel_name name;
    assert_true(wheel_name_parse(&name, "a_b-1.0-7-py2.Py3-none-linux_i686.any-v2.whl", *state));
    assert_string_equal(name.variant, "v2");
    assert_string_equal(name.distribution, "a_b");
    assert_string_equal(name.version, "1.0");
    assert_string_equal(name.build, "7");
    assert_string_equal(strings_join(*state, &name.pythons, " "), "py2 py3");
    assert_string_equal(strings_join(*state, &name.abis, " "), "none");
    assert_string_equal(strings_join(*state, &name.platforms, " "), "linux_i686 any");
}

static void names_that_installers_refuse_are_refused(void **state)
{
    static const char *const names[] = {
        "",
        ".whl",
        "torch-1.13.0.whl",
        "a-1-py3-none-any.WHL",
        "a-1-py3-none-any-CU12.whl",
        "a-1-py3-none-any-b-c.whl",
        "a-1-2-3-py3-none-any.whl",
        "a-one-py3-none-any.whl",
        "-1-py3-none-any.whl",
        "a--py3-none-any.whl",
        "a-1-py3.-none-any.whl",
        "a-1-py3-none-a/b.whl",
        "a/b-1-py3-none-any.whl",
    };
    for (size_t i = 0; i < ARRAY_COUNT(names); i++)
        if (wheel_name_parse(&(struct wheel_name){0}, names[i], *state))
            fail_msg("accepted %s", names[i]);
    assert_true(wheel_name_is_build_tag("1rc.2"));
    assert_false(wheel_name_is_build_tag("") || wheel_name_is_build_tag("a1")
                 || wheel_name_is_build_tag("1-2") || wheel_name_is_build_tag("1\nTag: x"));
}

static void distribution_names_are_normalised(void **state)
{
    assert_string_equal(distribution_name_normalize(*state, "Nvidia_CUDA.-_nvrtc"),
                        "nvidia-cuda-nvrtc");
}

#define WHEEL_TEXT "Wheel-Version: 1.0\nTag: cp37-cp37m-linux_x86_64\n"
#define OWN_NAME "a_b-1.0-cp37-cp37m-manylinux1_x86_64"
#define MADE_NAME "a_b-1.0-cp37-cp37m-linux_x86_64.whl"

static void a_renamed_download_gets_a_valid_name(void **state)
{
    static const char *const cases[][2] = {
        {OWN_NAME ".whl", OWN_NAME ".whl"},
        {OWN_NAME " (1).whl", OWN_NAME ".whl"},
        {OWN_NAME "(12).whl", OWN_NAME ".whl"},
        {OWN_NAME " copy.whl", OWN_NAME ".whl"},
        {OWN_NAME "-2.whl", OWN_NAME ".whl"},
        {OWN_NAME ".whl.1", OWN_NAME ".whl"},
        {OWN_NAME ".WHL", OWN_NAME ".whl"},
        {"other-2-cp37-cp37m-manylinux1_x86_64.whl", OWN_NAME ".whl"},
        {"a-1.0-cp37-cp37m-manylinux1_x86_64.whl", OWN_NAME ".whl"},
        {"A_B-1.0-CP37-CP37M-LINUX_X86_64.WHL", MADE_NAME},
        {"a_b-1.0%2Bcu117-py3-none-any.whl", "a_b-1.0+cu117-py3-none-any.whl"},
        {"a_b-1.0-cu118-cp37-cp37m-linux_x86_64.whl", MADE_NAME},
        {"a_b-1.0.whl", MADE_NAME},
        {"x (1).whl", MADE_NAME},
        {"X.WHL", MADE_NAME},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct wheel_name name;
        struct error err;
        struct name_evidence evidence = {"a_b-1.0.dist-info",
                                         .wheel_text = slice_of_string(WHEEL_TEXT)};
        assert_true(wheel_name_choose(&name, cases[i][0], &evidence, *state, &err));
        assert_string_equal(wheel_name_format(&name, *state), cases[i][1]);
    }
}

#define VARIANT(label) "{\"variants\": {\"" label "\": {}}}"

static void a_variant_keeps_its_label(void **state)
{
    static const char *const cases[][3] = {
        {OWN_NAME "-cu128.whl", VARIANT("cu128"), OWN_NAME "-cu128.whl"},
        {OWN_NAME "-cu128.whl", "{}", OWN_NAME "-cu128.whl"},
        {OWN_NAME "-cu128 (1).whl", "", OWN_NAME "-cu128.whl"},
        {OWN_NAME "-cu128-1.whl", VARIANT("cu128"), OWN_NAME "-cu128.whl"},
        {OWN_NAME "-12.whl", VARIANT("12"), OWN_NAME "-12.whl"},
        {OWN_NAME "-12 (1).whl", VARIANT("12"), OWN_NAME "-12.whl"},
        {OWN_NAME ".whl", VARIANT("cu128"), OWN_NAME ".whl"},
        {"x.whl", "\xef\xbb\xbf" VARIANT("cu128"), "a_b-1.0-cp37-cp37m-linux_x86_64-cu128.whl"},
        {"x.whl", VARIANT("../up"), MADE_NAME},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct wheel_name name;
        struct error err;
        struct name_evidence evidence = {"a_b-1.0.dist-info", slice_of_string(WHEEL_TEXT),
                                         slice_of_string(cases[i][1])};
        assert_true(wheel_name_choose(&name, cases[i][0], &evidence, *state, &err));
        assert_string_equal(wheel_name_format(&name, *state), cases[i][2]);
    }
}

static void python_tags_are_read_within_bounds(void **state)
{
    static const char *const cases[][2] = {
        {"py3", "py 3 0 0"},
        {"cp311", "cp 3 11 1"},
        {"cp3_9", "cp 3 9 1"},
        {"graalpy310", "graalpy 3 10 1"},
        {"py3999", "py 3 999 1"},
        {"py31000", "-"},
        {"py34294967295", "-"},
        {"py34294967307", "-"},
        {"py", "-"},
        {"cp3x", "-"},
        {"cp3_", "-"},
        {"averylongimplementation3", "-"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct python_tag tag;
        bool ok = python_tag_parse(cases[i][0], &tag);
        assert_string_equal(ok ? arena_printf(*state, "%s %u %u %d", tag.implementation, tag.major,
                                              tag.minor, tag.has_minor)
                               : "-",
                            cases[i][1]);
    }
}

static void platform_tags_are_read_within_bounds(void **state)
{
    static const char *const kinds[] = {"other", "any", "linux", "many", "musl"};
    static const char *const cases[][2] = {
        {"any", "any 0.0 -"},
        {"linux_armv7l", "linux 0.0 armv7l"},
        {"manylinux1_i686", "many 2.5 i686"},
        {"manylinux2010_x86_64", "many 2.12 x86_64"},
        {"manylinux2014_s390x", "many 2.17 s390x"},
        {"manylinux_2_28_x86_64", "many 2.28 x86_64"},
        {"musllinux_1_2_aarch64", "musl 1.2 aarch64"},
        {"manylinux_2_4294967313_x86_64", "other 0.0 -"},
        {"manylinux_2_28", "other 0.0 -"},
        {"linux_", "other 0.0 -"},
        {"win_amd64", "other 0.0 -"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct platform_tag tag;
        bool known = platform_tag_parse(cases[i][0], &tag);
        assert_int_equal(known, tag.kind != PLATFORM_OTHER);
        assert_string_equal(arena_printf(*state, "%s %u.%u %s", kinds[tag.kind], tag.major,
                                         tag.minor, tag.machine ? tag.machine : "-"),
                            cases[i][1]);
    }
}

static void a_name_is_made_from_the_folder_and_every_tag(void **state)
{
    static const char *const cases[][3] = {
        {"a-b-1.0.dist-info", WHEEL_TEXT, MADE_NAME},
        {"a-1+x.dist-info", "Tag: py2-none-any\nBuild: 3\nTag: bad\n\ntag: py3-none-any \n",
         "a-1+x-3-py2.py3-none-any.whl"},
        {"a-1.dist-info", "Wheel-Version: 1.0\n",
         "neither the file name nor a-1.dist-info/WHEEL gives the wheel's tags"},
        {"a.dist-info", WHEEL_TEXT, "a.dist-info is not named NAME-VERSION.dist-info"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct wheel_name name;
        struct error err;
        struct name_evidence evidence = {cases[i][0], .wheel_text = slice_of_string(cases[i][1])};
        bool ok = wheel_name_choose(&name, "x.whl", &evidence, *state, &err);
        assert_string_equal(ok ? wheel_name_format(&name, *state) : err.message, cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(valid_names_come_back_exactly),
        SANDBOX_TEST(the_parts_are_split),
        SANDBOX_TEST(names_that_installers_refuse_are_refused),
        SANDBOX_TEST(distribution_names_are_normalised),
        SANDBOX_TEST(a_renamed_download_gets_a_valid_name),
        SANDBOX_TEST(a_variant_keeps_its_label),
        SANDBOX_TEST(python_tags_are_read_within_bounds),
        SANDBOX_TEST(platform_tags_are_read_within_bounds),
        SANDBOX_TEST(a_name_is_made_from_the_folder_and_every_tag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
