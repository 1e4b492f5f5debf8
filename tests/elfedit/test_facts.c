#include "elfedit/facts.h"

#include "tests/support/elf_kit.h"

static void assert_refused(struct sample *sample, const char *cause)
{
    struct arena arena = {0};
    struct object_facts facts;
    struct error err;
    assert_false(object_facts_read(&facts, &sample->source, &arena, &err));
    if (!strstr(err.message, cause))
        fail_msg("\"%s\" does not say \"%s\"", err.message, cause);
    assert_false(sample->source.broken);
    arena_release(&arena);
    sample_release(sample);
}

static void assert_sample_facts(const struct object_facts *facts, struct sample_shape shape)
{
    assert_int_equal(facts->architecture.bits, shape.narrow ? 32 : 64);
    assert_int_equal(facts->architecture.big_endian, shape.big_endian);
    assert_int_equal(facts->kind, OBJECT_PROGRAM);
    assert_string_equal(facts->interpreter, SAMPLE_INTERPRETER);
    assert_string_equal(facts->soname, "libsample.so.1");
    assert_string_equal(facts->rpath, "/old");
    assert_string_equal(facts->runpath, "");
    assert_int_equal(facts->needed.count, 1);
    assert_string_equal(facts->needed.items[0], "libneeded.so.2");
    assert_int_equal(facts->version_needs.count, 1);
    assert_string_equal(facts->version_needs.items[0].file, "libneeded.so.2");
    assert_string_equal(facts->version_needs.items[0].version, "NEEDED_1");
    assert_true(facts->version_needs.items[0].weak);
    assert_int_equal(facts->version_definitions.count, 1);
    assert_string_equal(facts->version_definitions.items[0], "SAMPLE_1");
    assert_int_equal(facts->dlopen_notes.count, 1);
    assert_string_equal(facts->dlopen_notes.items[0], SAMPLE_DLOPEN_NOTE);
    assert_int_equal(facts->stack, shape.stack);
}

static void every_encoding_gives_the_same_facts(void **state)
{
    (void)state;
    struct sample_shape shape = {
        .program = true, .headerless = true, .dlopen_note = true, .rpath = "/old", .runpath = ""};
    EACH_ENCODING(shape)
    {
        struct sample sample;
        struct arena arena = {0};
        struct object_facts facts;
        struct error err;
        shape.stack = (enum stack_request)(encoding % 3);
        sample_make(&sample, shape);
        assert_true(object_facts_read(&facts, &sample.source, &arena, &err));
        sample_release(&sample);
        assert_sample_facts(&facts, shape);
        arena_release(&arena);
    }
}

static void a_huge_library_takes_a_few_small_reads(void **state)
{
    (void)state;
    struct sample sample;
    struct metered_source metered;
    struct arena arena = {0};
    struct object_facts facts;
    struct error err;
    sample_make(&sample, (struct sample_shape){.exports = 100000, .rpath = "/old"});
    metered_source_open(&metered, &sample.source, 0);
    assert_true(object_facts_read(&facts, &metered.source, &arena, &err));
    assert_int_equal(facts.kind, OBJECT_LIBRARY);
    assert_in_range(metered.reads, 1, 6);
    assert_in_range(metered.bytes, 1, 6 * 4096);

    for (size_t failing = metered.reads; failing > 0; failing--) {
        metered_source_open(&metered, &sample.source, failing);
        assert_false(object_facts_read(&facts, &metered.source, &arena, &err));
        assert_non_null(strstr(err.message, "the medium failed"));
    }
    arena_release(&arena);
    sample_release(&sample);
}

static void every_truncation_is_an_error(void **state)
{
    (void)state;
    struct sample sample;
    struct arena arena = {0};
    struct object_facts facts;
    struct error err;
    sample_make(&sample, (struct sample_shape){.headerless = true});
    while (sample.source.size-- > 0)
        assert_false(object_facts_read(&facts, &sample.source, &arena, &err));
    arena_release(&arena);
    sample_release(&sample);
}

static void a_bad_entry_is_named(void **state)
{
    (void)state;
    static const struct {
        int64_t tag;
        uint64_t value;
        const char *cause;
    } cases[] = {
        {DT_STRTAB, 1 << 30, "cannot find the string table"},
        {DT_STRSZ, UINT64_MAX, "the string table lies past the end"},
        {DT_STRSZ, 5, "does not end inside the string table"},
        {DT_NEEDED, UINT64_MAX, "does not end inside the string table"},
        {DT_VERNEED, 1 << 30, "cannot read the version needs"},
        {DT_VERDEF, 1, "cannot read the version definitions"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct sample sample;
        sample_make(&sample, (struct sample_shape){0});
        sample_set_entry(&sample, cases[i].tag, cases[i].value);
        assert_refused(&sample, cases[i].cause);
    }
}

static void a_bad_header_is_named(void **state)
{
    (void)state;
    static const struct {
        size_t offset;
        uint8_t value;
        const char *cause;
    } cases[] = {
        {1, 'X', "not an ELF file"},
        {EI_CLASS, 3, "unknown ELF class 3"},
        {EI_DATA, 0, "unknown ELF byte order 0"},
        {offsetof(Elf64_Ehdr, e_phentsize), 57, "wrong size"},
        {offsetof(Elf64_Ehdr, e_phnum) + 1, 0xff, "more than 1024 program headers"},
        {offsetof(Elf64_Ehdr, e_phoff) + 7, 0xff, "program headers lie past the end"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct sample sample;
        sample_make(&sample, (struct sample_shape){0});
        sample.bytes.data[cases[i].offset] = cases[i].value;
        assert_refused(&sample, cases[i].cause);
    }
}

static void gpu_code_and_relocatables_are_other(void **state)
{
    (void)state;
    static const uint8_t types_and_machines[][4] = {
        {ET_REL, 0, EM_X86_64}, {ET_CORE, 0, EM_X86_64}, {ET_EXEC, 0, 190}, {ET_DYN, 0, 224}};
    for (size_t i = 0; i < ARRAY_COUNT(types_and_machines); i++) {
        struct sample sample;
        struct arena arena = {0};
        struct object_facts facts;
        struct error err;
        sample_make(&sample, (struct sample_shape){0});
        memcpy(sample.bytes.data + EI_NIDENT, types_and_machines[i], 4);
        assert_true(object_facts_read(&facts, &sample.source, &arena, &err));
        assert_int_equal(facts.kind, OBJECT_OTHER);
        assert_int_equal(facts.architecture.machine, types_and_machines[i][2]);
        assert_null(facts.soname);
        sample_release(&sample);
    }
}

static void sections_are_found_by_their_whole_name(void **state)
{
    (void)state;
    struct sample_shape shape = {0};
    EACH_ENCODING(shape)
    {
        struct sample sample;
        uint64_t offset;
        uint64_t size;
        sample_make(&sample, shape);
        assert_true(object_find_section(&sample.source, ".data", &offset, &size));
        assert_int_equal(size, sizeof "the data of the sample");
        assert_string_equal(sample.bytes.data + offset, "the data of the sample");
        assert_false(object_find_section(&sample.source, ".dat", &offset, &size));
        sample.source.size--;
        assert_false(object_find_section(&sample.source, ".data", &offset, &size));
        sample_release(&sample);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_encoding_gives_the_same_facts),
        cmocka_unit_test(a_huge_library_takes_a_few_small_reads),
        cmocka_unit_test(every_truncation_is_an_error),
        cmocka_unit_test(a_bad_entry_is_named),
        cmocka_unit_test(a_bad_header_is_named),
        cmocka_unit_test(gpu_code_and_relocatables_are_other),
        cmocka_unit_test(sections_are_found_by_their_whole_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
