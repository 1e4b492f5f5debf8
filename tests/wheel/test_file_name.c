#include "tests/support/base_kit.h"
#include "wheel/naming.h"

static void valid_names_come_back_exactly(void **state)
{
    static const char *const names[] = {
        "torch-1.13.0-cp37-cp37m-manylinux1_x86_64.whl",
        "torch-2.1.0+cu118-cp311-cp311-linux_x86_64.whl",
        "nvidia_cudnn_cu11-8.5.0.96-2-py3-none-manylinux1_x86_64.whl",
        "Zope.Interface-1!5.0rc1-0a_b-py2.py3-none-any.whl",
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
    assert_true(wheel_name_parse(&name, "a_b-1.0-7-py2.py3-none-linux_i686.any.whl", *state));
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
        "a-1-py3-none-any (1).whl",
        "a-1-b-py3-none-any.whl",
        "a-1-2-3-py3-none-any.whl",
        "a-one-py3-none-any.whl",
        "-1-py3-none-any.whl",
        "a--py3-none-any.whl",
        "a-1-py3.-none-any.whl",
        "_a-1-py3-none-any.whl",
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
        {"a_b-1.0.whl", MADE_NAME},
        {"x (1).whl", MADE_NAME},
        {"X.WHL", MADE_NAME},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct wheel_name name;
        struct error err;
        assert_true(wheel_name_choose(&name, cases[i][0], "a_b-1.0.dist-info",
                                      slice_of_string(WHEEL_TEXT), *state, &err));
        assert_string_equal(wheel_name_format(&name, *state), cases[i][1]);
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
        bool ok = wheel_name_choose(&name, "x.whl", cases[i][0], slice_of_string(cases[i][1]),
                                    *state, &err);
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
        SANDBOX_TEST(a_name_is_made_from_the_folder_and_every_tag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
