#include "patcher/base/demangle.h"

#include "tests/support/base_kit.h"

static void names_read_as_they_were_written(void **state)
{
    static const char *const cases[][3] = {
        {"_ZNK2fw6Tensor4sizeEl", "fw::Tensor::size(long) const", "fw::Tensor::size"},
        {"_Z4nameB5cxx11v", "name[abi:cxx11]()", "name[abi:cxx11]"},
        {"_Z1fSs", "f(std::string)", "f"},
        {"_ZTVN2at7ContextE", "vtable for at::Context", "vtable for at::Context"},
        {"_Z1fIJilEEvDpT_", "void f<int, long>(int, long)", "f<int, long>"},
        {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write", "core::fmt::write"},
        {"_RNvCs1234_7mycrate3foo", "mycrate::foo", "mycrate::foo"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        assert_string_equal(demangle(*state, cases[i][0]), cases[i][1]);
        assert_string_equal(demangle_without_parameters(*state, cases[i][0]), cases[i][2]);
    }
}

static void other_symbols_are_returned_themselves(void **state)
{
    static const char *const cases[] = {"", "i", "ncclCommRegister", "_Z", "_ZN2fw", "_Rubbish"};
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        assert_ptr_equal(demangle(*state, cases[i]), cases[i]);
}

/* f(P<P<...>, the same again>), where each level refers back to the one inside it. */
static const char *doubling(struct arena *arena, const char *before, unsigned levels)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const char *type = "S_IiiE";
    for (unsigned i = 0; i < levels; i++)
        type = arena_printf(arena, "%sI%sS%c%c_E", i + 1 < levels ? "S_" : "1P", type,
                            digits[i / 36], digits[i % 36]);
    return arena_printf(arena, "_Z1f%s%s", before, type);
}

static void exponential_names_are_given_up(void **state)
{
    assert_string_equal(demangle(*state, doubling(*state, "", 1)),
                        "f(P<P<int, int>, P<int, int> >)");
    assert_string_equal(demangle(*state, doubling(*state, "Dp", 1)),
                        "f((P<P<int, int>, P<int, int> >)...)");
    /* The first prints without end. The second searches for a pack without end, printing nothing.
     */
    const char *loud = doubling(*state, "", 60);
    const char *silent = doubling(*state, "Dp", 60);
    assert_ptr_equal(demangle(*state, loud), loud);
    assert_ptr_equal(demangle(*state, silent), silent);
    assert_string_equal(demangle_without_parameters(*state, silent), "f");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(names_read_as_they_were_written),
        SANDBOX_TEST(other_symbols_are_returned_themselves),
        SANDBOX_TEST(exponential_names_are_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
