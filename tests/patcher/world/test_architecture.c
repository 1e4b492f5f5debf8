#include "patcher/world/architecture.h"

#include <elf.h>

#include "tests/support/world_kit.h"

static void tags_and_headers_name_the_same_machines(void **state)
{
    static const struct {
        const char *tag, *name;
        struct architecture elf;
    } cases[] = {
        {"manylinux_2_17_x86_64", "x86_64", {.bits = 64, .machine = EM_X86_64}},
        {"manylinux1_i686", "i686", {.bits = 32, .machine = EM_386}},
        {"musllinux_1_2_aarch64", "aarch64", {.bits = 64, .machine = EM_AARCH64}},
        {"linux_armv7l", "armv7l", {.bits = 32, .machine = EM_ARM}},
        {"manylinux2014_ppc64le", "ppc64le", {.bits = 64, .machine = EM_PPC64}},
        {"manylinux2014_ppc64", "ppc64", {.bits = 64, .big_endian = true, .machine = EM_PPC64}},
        {"linux_s390x", "s390x", {.bits = 64, .big_endian = true, .machine = EM_S390}},
        {"linux_riscv64", "riscv64", {.bits = 64, .machine = 243}},
        {"linux_loongarch64", "loongarch64", {.bits = 64, .machine = 258}},
    };
    EACH_CASE (c, cases) {
        assert_text(architecture_name(&c->elf, *state), c->name);
        assert_ptr_equal(architecture_of_platform_tag(c->tag), architecture_find(&c->elf));
        EACH_CASE (other, cases)
            assert_int_equal(architecture_compatible(&c->elf, &other->elf), c == other);
    }
}

static void other_systems_and_machines_are_unknown(void **state)
{
    static const char *const tags[] = {"any", "macosx_11_0_x86_64", "win_amd64", "linux_mips"};
    EACH_CASE (tag, tags)
        assert_null(architecture_of_platform_tag(*tag));
    struct architecture x32 = {.bits = 32, .machine = EM_X86_64};
    assert_null(architecture_find(&x32));
    assert_text(architecture_name(&x32, *state), "32-bit machine 62");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(tags_and_headers_name_the_same_machines),
        SANDBOX_TEST(other_systems_and_machines_are_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
