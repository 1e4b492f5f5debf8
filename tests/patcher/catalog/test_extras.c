#include "patcher/catalog/extras.h"

#include "patcher/base/text.h"
#include "tests/support/base_kit.h"

static void an_extra_brings_one_distribution_a_row(void **state)
{
    static const struct {
        const char *extra, *versions, *distributions;
    } cases[] = {
        {"cudart", "==12.*", "nvidia-cuda-runtime-cu12"},
        {"cudart", "==13.*", "nvidia-cuda-runtime"},
        {"cusolver", ">=13.2.1,<14", "nvidia-cublas,nvidia-cusparse,nvidia-nvjitlink"},
        {"nvjitlink", "==11.*", ""},
    };
    struct extra_rows rows = extras_load(*state);
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct strings found = {0};
        LIST_EACH (row, &rows)
            if (text_equal(row->package, "cuda-toolkit") && text_equal(row->extra, cases[i].extra)
                && text_equal(row->versions, cases[i].versions))
                LIST_PUSH(*state, &found, row->distribution);
        assert_string_equal(strings_join(*state, &found, ","), cases[i].distributions);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {SANDBOX_TEST(an_extra_brings_one_distribution_a_row)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
