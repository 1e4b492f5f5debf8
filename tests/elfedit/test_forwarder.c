#include "elfedit/forwarder.h"

#include "patcher/base/text.h"
#include "tests/support/elf_kit.h"

static const char *versions[] = {"REAL_1", "REAL_2"};

static struct forwarder example(void)
{
    return (struct forwarder){.architecture = {64, false, ELFOSABI_GNU, EM_RISCV, 5},
                              .soname = "libwanted.so",
                              .needed = "libreal.so.1"};
}

static void assert_reads_back(const struct forwarder *forwarder)
{
    struct buffer bytes = {0};
    struct buffer again = {0};
    struct arena arena = {0};
    struct source source;
    struct object_facts facts;
    struct error err;
    assert_true(forwarder_generate(forwarder, &bytes, &err));
    assert_true(forwarder_generate(forwarder, &again, &err));
    assert_int_equal(bytes.size, again.size);
    assert_memory_equal(bytes.data, again.data, bytes.size);

    source_open_slice(&source, buffer_slice(&bytes));
    assert_true(object_facts_read(&facts, &source, &arena, &err));
    assert_int_equal(facts.kind, OBJECT_LIBRARY);
    assert_int_equal(facts.architecture.bits, forwarder->architecture.bits);
    assert_int_equal(facts.architecture.big_endian, forwarder->architecture.big_endian);
    assert_int_equal(facts.architecture.os_abi, ELFOSABI_GNU);
    assert_int_equal(facts.architecture.machine, EM_RISCV);
    assert_int_equal(facts.architecture.flags, 5);
    assert_int_equal(facts.stack, STACK_NOT_EXECUTABLE);
    assert_string_equal(facts.soname, "libwanted.so");
    assert_string_equal(strings_join(&arena, &facts.needed, " "), "libreal.so.1");
    assert_true(text_equal(facts.rpath, forwarder->rpath));
    assert_null(facts.runpath);
    assert_string_equal(strings_join(&arena, &facts.version_definitions, " "),
                        forwarder->versions.count ? "REAL_1 REAL_2" : "");
    arena_release(&arena);
    buffer_release(&bytes);
    buffer_release(&again);
}

static void every_variant_reads_back_as_described(void **state)
{
    (void)state;
    for (unsigned variant = 0; variant < 16; variant++) {
        struct forwarder forwarder = example();
        forwarder.architecture.bits = variant & 1 ? 32 : 64;
        forwarder.architecture.big_endian = variant & 2;
        forwarder.rpath = variant & 4 ? "$ORIGIN/.." : NULL;
        forwarder.versions = (struct strings){versions, variant & 8 ? 2 : 0, 2};
        assert_reads_back(&forwarder);
    }
}

static void assert_refused(struct forwarder forwarder, const char *message)
{
    struct buffer bytes = {0};
    struct error err;
    assert_false(forwarder_generate(&forwarder, &bytes, &err));
    assert_string_equal(err.message, message);
    assert_int_equal(bytes.size, 0);
}

static void what_could_not_work_is_refused(void **state)
{
    (void)state;
    struct forwarder forwarder = example();
    forwarder.needed = forwarder.soname;
    assert_refused(forwarder, "libwanted.so cannot forward to itself");
    forwarder.needed = "";
    assert_refused(forwarder, "a forwarding library needs two names");
    forwarder = example();
    forwarder.versions.count = 0x7fff;
    assert_refused(forwarder, "libreal.so.1 defines too many versions");
    forwarder.architecture.bits = 0;
    assert_refused(forwarder, "cannot make a 0-bit library");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_variant_reads_back_as_described),
        cmocka_unit_test(what_could_not_work_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
