#include "tests/support/base_kit.h"
#include "wheel/metadata/header.h"
#include "wheel/metadata/wheel_file.h"

#define HEAD "Wheel-Version: 1.0\n"

static void purelib_is_read_as_pip_and_uv_read_it(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        enum purelib_claim claim;
    } cases[] = {
        {HEAD "Root-Is-Purelib: true\n", PURELIB_TRUE},
        {HEAD "Root-Is-Purelib:\t true\r\n", PURELIB_TRUE},
        {HEAD "Root-Is-Purelib:true\nRoot-Is-Purelib: false", PURELIB_TRUE},
        {HEAD "Root-Is-Purelib: false\nRoot-Is-Purelib: true", PURELIB_FALSE},
        {HEAD "Root-Is-Purelib: False\n", PURELIB_FALSE},
        {HEAD "\nRoot-Is-Purelib: true\n", PURELIB_FALSE},
        {HEAD, PURELIB_FALSE},
        {HEAD "Root-Is-Purelib: True\n", PURELIB_DISPUTED},
        {HEAD "root-is-purelib: true\n", PURELIB_DISPUTED},
        {HEAD "Root-Is-Purelib: true \n", PURELIB_DISPUTED},
        {HEAD "Root-Is-Purelib:\n true\n", PURELIB_DISPUTED},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        if (wheel_file_purelib(slice_of_string(cases[i].text)) != cases[i].claim)
            fail_msg("%s", cases[i].text);
}

static void an_edit_keeps_every_other_byte(void **state)
{
    (void)state;
    static const struct {
        const char *before;
        bool make_platlib;
        const char *build_tag, *after;
    } cases[] = {
        {HEAD "root-is-purelib: True \n", false, NULL, HEAD "root-is-purelib: True \n"},
        {HEAD "Root-Is-Purelib: true\r\nTag:  x \n\n", true, NULL,
         HEAD "Root-Is-Purelib: false\r\nTag:  x \n\n"},
        {HEAD "root-is-purelib:\n true\nRoot-Is-Purelib: true", true, NULL,
         HEAD "Root-Is-Purelib: false\nRoot-Is-Purelib: false"},
        {HEAD "\nRoot-Is-Purelib: true\n", true, NULL,
         HEAD "Root-Is-Purelib: false\n\nRoot-Is-Purelib: false\n"},
        {"Wheel-Version: 1.0\r\nTag: x\r\n\r\n", false, "3",
         "Wheel-Version: 1.0\r\nTag: x\r\nBuild: 3\r\n\r\n"},
        {HEAD "Build: 2\nTag: x", true, "3", HEAD "Build: 3\nTag: x\nRoot-Is-Purelib: false\n"},
        {" text", true, NULL, "Root-Is-Purelib: false\n\n text"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct buffer edited = {0};
        wheel_file_edit(slice_of_string(cases[i].before), cases[i].make_platlib, cases[i].build_tag,
                        &edited);
        assert_string_equal(buffer_text(&edited), cases[i].after);
        buffer_release(&edited);
    }
}

static void tidying_leaves_a_disputed_claim_to_the_caller(void **state)
{
    (void)state;
    struct buffer tidy = {0};
    header_tidy(slice_of_string("\xef\xbb\xbf\nwheel-version: 1.0 \nroot-is-purelib: true \n\n"),
                &wheel_file_format, &tidy);
    assert_string_equal(buffer_text(&tidy), "Wheel-Version: 1.0 \nroot-is-purelib: true \n\n");
    buffer_release(&tidy);
}

#define NEW_TAGS "Tag: a-b-c\nTag: a-b-d\n"

static void new_tags_replace_every_old_one(void **state)
{
    static const char *const cases[][2] = {
        {"A: 1\ntag: x\nB: 2\nTag: y\n\nTag: z\n", "A: 1\n" NEW_TAGS "B: 2\n\n"},
        {"A: 1", "A: 1\n" NEW_TAGS},
        {"A: 1\r\nTag: x", "A: 1\r\nTag: a-b-c\r\nTag: a-b-d\r\n"},
        {"Tag: x\nA: 1\rTag: y\n\nB: 2\n", NEW_TAGS "A: 1\r\n\nB: 2\n"},
    };
    struct strings tags = strings_split(*state, "a-b-c a-b-d", ' ');
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct buffer edited = {0};
        wheel_file_set_tags(slice_of_string(cases[i][0]), &tags, &edited);
        assert_string_equal(buffer_text(&edited), cases[i][1]);
        buffer_release(&edited);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(purelib_is_read_as_pip_and_uv_read_it),
        cmocka_unit_test(an_edit_keeps_every_other_byte),
        cmocka_unit_test(tidying_leaves_a_disputed_claim_to_the_caller),
        SANDBOX_TEST(new_tags_replace_every_old_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
