#include "patcher/base/processors.h"

#include <limits.h>
#include <sched.h>

#include "tests/support/base_kit.h"

#define V2(root) "30 20 0:26 " root " v2 rw,nosuid shared:4 - cgroup2 cgroup2 rw\n"
#define V1(root, controllers) "31 20 0:27 " root " v1 rw - cgroup cgroup rw," controllers "\n"
#define PERIOD(folder)                                                                             \
    {                                                                                              \
        folder "/cpu.cfs_period_us", "100000\n"                                                    \
    }
#define QUOTA(folder, text) {folder "/cpu.cfs_quota_us", text}, PERIOD(folder)

static const struct layout {
    const char *name, *mounts, *groups;
    const char *files[4][2];
    unsigned expected;
} layouts[] = {
    {"v2 without a limit", V2("/"), "0::/a\n", {{"v2/a/cpu.max", "max 100000\n"}}, UINT_MAX},
    {"v2 exact", V2("/"), "0::/a\n", {{"v2/a/cpu.max", "200000 100000\n"}}, 2},
    {"v2 rounds up", V2("/"), "0::/a\n", {{"v2/a/cpu.max", "200001 100000\n"}}, 3},
    {"v2 below one", V2("/"), "0::/a\n", {{"v2/a/cpu.max", "1000 100000\n"}}, 1},
    {"v2 in a namespace", V2("/"), "0::/\n", {{"v2/cpu.max", "40 10\n"}}, 4},
    {"v2 ancestor", V2("/"), "0::/a/b\n", {{"v2/a/cpu.max", "3 1"}, {"v2/a/b/cpu.max", "8 1"}}, 3},
    {"v2 child", V2("/"), "0::/a/b\n", {{"v2/a/cpu.max", "8 1"}, {"v2/a/b/cpu.max", "3 1"}}, 3},
    {"v2 sibling", V2("/"), "0::/a\n", {{"v2/b/cpu.max", "3 1"}}, UINT_MAX},
    {"v2 outside the namespace", V2("/"), "0::/../a\n", {{"v2/cpu.max", "3 1"}}, UINT_MAX},
    {"colon in the name", V2("/"), "0::/a:b\n", {{"v2/a:b/cpu.max", "5 1"}}, 5},
    {"escaped root", V2("/a\\040b"), "0::/a b/c\n", {{"v2/c/cpu.max", "5 1"}}, 5},
    {"zero period", V2("/"), "0::/\n", {{"v2/cpu.max", "5 0"}}, UINT_MAX},
    {"v1 without a limit", V1("/", "cpu"), "1:cpu:/\n", {QUOTA("v1", "-1\n")}, UINT_MAX},
    {"v1 in a container",
     V1("/box/1", "cpu,cpuacct"),
     "3:cpuset:/\n2:cpu,cpuacct:/box/1\n",
     {QUOTA("v1", "150000\n")},
     2},
    {"v1 ancestor",
     V1("/", "cpu"),
     "1:cpu:/a/b\n",
     {QUOTA("v1/a", "600000\n"), QUOTA("v1/a/b", "-1\n")},
     6},
    {"v1 other container", V1("/box/1", "cpu"), "1:cpu:/box/12\n", {QUOTA("v1", "1")}, UINT_MAX},
    {"v1 other controller", V1("/", "cpuset"), "1:cpu:/\n", {QUOTA("v1", "1")}, UINT_MAX},
    {"both", V2("/") V1("/", "cpu"), "1:cpu:/a\n0::/b\n", {QUOTA("v1/a", "700000\n")}, 7},
    {"damaged tables", "cgroup2\n\n" V2("/"), "0\n:\n", {{"v2/cpu.max", "1 1"}}, UINT_MAX},
};

static void quota_follows_the_cgroup_files(void **state)
{
    const struct layout *layout = *state;
    void *box;
    assert_int_equal(sandbox_enter(&box), 0);
    sandbox_write("proc/mountinfo", layout->mounts);
    sandbox_write("proc/cgroup", layout->groups);
    for (size_t i = 0; i < ARRAY_COUNT(layout->files) && layout->files[i][0]; i++)
        sandbox_write(layout->files[i][0], layout->files[i][1]);
    unsigned quota = processors_quota("proc");
    assert_int_equal(sandbox_leave(&box), 0);
    assert_int_equal(quota, layout->expected);
}

static void no_proc_means_no_quota(void **state)
{
    (void)state;
    assert_int_equal(processors_quota("absent"), UINT_MAX);
}

static void affinity_limits_the_count(void **state)
{
    (void)state;
    cpu_set_t before;
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    assert_int_equal(processors_available(),
                     MIN_OF((unsigned)CPU_COUNT(&before), processors_quota("/proc/self")));
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(processors_available(), 1);
    assert_int_equal(sched_setaffinity(0, sizeof before, &before), 0);
}

int main(void)
{
    struct CMUnitTest tests[ARRAY_COUNT(layouts) + 2] = {
        SANDBOX_TEST(no_proc_means_no_quota),
        cmocka_unit_test(affinity_limits_the_count),
    };
    for (size_t i = 0; i < ARRAY_COUNT(layouts); i++)
        tests[i + 2] = (struct CMUnitTest){.name = layouts[i].name,
                                           .test_func = quota_follows_the_cgroup_files,
                                           .initial_state = (void *)&layouts[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
