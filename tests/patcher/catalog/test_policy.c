/* What policy.c decides for itself. test_policy_agreement.py holds the table to auditwheel's. */
#include "patcher/catalog/policy.h"

#include "tests/support/base_kit.h"

static void a_tag_or_an_alias_finds_its_policy(void **state)
{
    static const struct {
        const char *tag, *names;
        bool listed;
    } cases[] = {
        {"manylinux2014_aarch64", "manylinux2014_aarch64.manylinux_2_17_aarch64", true},
        {"manylinux_2_5_i686", "manylinux1_i686.manylinux_2_5_i686", true},
        {"musllinux_1_2_x86_64", "musllinux_1_2_x86_64", true},
        {"manylinux_2_18_x86_64", "manylinux_2_18_x86_64", false},
        {"manylinux_2_24_ppc64", "manylinux_2_24_ppc64", false},
        {"manylinux_3_0_x86_64", "manylinux_3_0_x86_64", false},
    };
    const struct policy_table *table = policy_table_load(*state);
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        const struct policy *policy = policy_find(table, cases[i].tag, *state);
        assert_non_null(policy);
        struct strings names = policy_names(policy, *state);
        assert_string_equal(strings_join(*state, &names, "."), cases[i].names);
        assert_int_equal(policy->listed, cases[i].listed);
    }
}

static void other_text_finds_none(void **state)
{
    static const char *const tags[] = {"",
                                       "linux_x86_64",
                                       "manylinux_2_17",
                                       "manylinux_2_17_",
                                       "manylinux_2_17x86_64",
                                       "manylinux_2_017_x86_64",
                                       "manylinux_2_-1_x86_64",
                                       "manylinux_2_4294967313_x86_64",
                                       "manylinux_2_4_x86_64",
                                       "manylinux_2_17_sparc",
                                       "manylinux1_aarch64",
                                       "manylinux2014",
                                       "manylinux2015_x86_64",
                                       "musllinux_1_0_x86_64"};
    const struct policy_table *table = policy_table_load(*state);
    for (size_t i = 0; i < ARRAY_COUNT(tags); i++)
        if (policy_find(table, tags[i], *state))
            fail_msg("\"%s\" has a policy", tags[i]);
    assert_int_equal(policies_of(table, POLICY_GLIBC, "sparc", *state).count, 0);
}

static void a_version_is_judged_by_its_tag_and_its_library(void **state)
{
    static const struct {
        const char *tag, *library, *version;
        bool allowed;
    } cases[] = {
        {"manylinux_2_33_x86_64", "libc.so.6", "GLIBC_2.33", true},
        {"manylinux_2_33_x86_64", "libc.so.6", "GLIBC_2.2.5", true},
        {"manylinux_2_33_x86_64", "libc.so.6", "GLIBC_2.34", false},
        {"manylinux_2_33_x86_64", "libc.so.6", "GLIBC_PRIVATE", false},
        {"manylinux_2_33_x86_64", "libstdc++.so.6", "GLIBCXX_3.4.28", true},
        {"manylinux_2_33_x86_64", "libstdc++.so.6", "GLIBCXX_3.4.29", false},
        {"manylinux_2_99_x86_64", "libm.so.6", "GLIBC_2.99", true},
        {"manylinux_2_17_x86_64", "ld-linux-x86-64.so.2", "GLIBC_2.3", true},
        {"manylinux_2_17_x86_64", "ld-linux-x86-64.so.2", "GLIBC_2.35", false},
        {"manylinux_2_17_x86_64", "libstdc++-0a1b2c3d.so.6", "GLIBCXX_3.4.30", true},
        {"manylinux_2_17_x86_64", "libc.so.6", "A0123456789012345678901234567890123_1", true},
    };
    const struct policy_table *table = policy_table_load(*state);
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        const struct policy *policy = policy_find(table, cases[i].tag, *state);
        if (policy_allows_version(policy, cases[i].library, cases[i].version) != cases[i].allowed)
            fail_msg("%s is wrong about %s", cases[i].tag, cases[i].version);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_tag_or_an_alias_finds_its_policy),
        SANDBOX_TEST(other_text_finds_none),
        SANDBOX_TEST(a_version_is_judged_by_its_tag_and_its_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
