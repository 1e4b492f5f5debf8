#include "patcher/catalog/library_name.h"

#include "patcher/base/text.h"
#include "tests/support/world_kit.h"

static void names_come_apart(void **state)
{
    static const struct {
        const char *name, *version, *unversioned;
        unsigned major;
        bool likely;
    } cases[] = {
        {"libz.so", NULL, "libz.so", 0, true},
        {"libcudart.so.11.0", "11.0", "libcudart.so", 11, true},
        {"libpython3.11.so.1.0", "1.0", "libpython3.11.so", 1, true},
        {"_m.cpython-311-x86_64-linux-gnu.so", NULL, "_m.cpython-311-x86_64-linux-gnu.so", 0, true},
        {"libz.so.debug", NULL, "libz.so.debug", 0, false},
        {"libz.so.", NULL, "libz.so.", 0, false},
        {"data.source", NULL, "data.source", 0, false},
        {"", NULL, "", 0, false},
    };
    EACH_CASE (c, cases) {
        assert_text(library_name_version(c->name), c->version);
        assert_text(library_name_unversioned(*state, c->name), c->unversioned);
        assert_int_equal(library_name_major(c->name), c->major);
        assert_int_equal(library_name_is_likely(c->name), c->likely);
    }
}

static void a_hash_is_exactly_eight_hex_digits_before_a_dot(void **state)
{
    static const char *const cases[][2] = {
        {"libnvrtc-672ee683.so.11.2", "libnvrtc.so.11.2"},
        {"libgfortran-040039e1-0352e75f.so.5", "libgfortran.so.5"},
        {"libopenblas-r0-23e5df77.3.21.so", "libopenblas-r0.3.21.so"},
        {"liba-672ee68.so", "liba-672ee68.so"},
        {"liba-672ee6831.so", "liba-672ee6831.so"},
        {"liba-672EE683.so", "liba-672EE683.so"},
        {"libnvrtc-builtins.so", "libnvrtc-builtins.so"},
        {"liba-672ee683", "liba-672ee683"},
    };
    EACH_CASE (c, cases) {
        assert_text(library_name_unhashed(*state, (*c)[0]), (*c)[1]);
        assert_int_equal(library_name_is_hashed((*c)[0]), !text_equal((*c)[0], (*c)[1]));
    }
}

static void a_name_extends_another_by_whole_numbers(void **state)
{
    (void)state;
    assert_true(library_name_extends("liba.so.1", "liba.so.1"));
    assert_true(library_name_extends("liba.so.1.2", "liba.so.1"));
    assert_true(library_name_extends("liba.so.1", "liba.so"));
    assert_false(library_name_extends("liba.so.12", "liba.so.1"));
    assert_false(library_name_extends("liba.so.bak", "liba.so"));
    assert_false(library_name_extends("liba.so", "liba.so.1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(names_come_apart),
        SANDBOX_TEST(a_hash_is_exactly_eight_hex_digits_before_a_dot),
        SANDBOX_TEST(a_name_extends_another_by_whole_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
