#include "elfedit/symbols.h"

#include "elfedit/dynamic_symbols.h"
#include "tests/support/elf_kit.h"

static void describe(void *context, const struct symbol *symbol)
{
    buffer_printf(context, "%s%s%s@%s@%s ", symbol->defined ? "+" : "-", symbol->weak ? "?" : "",
                  symbol->name, symbol->version ? symbol->version : "",
                  symbol->version_file ? symbol->version_file : "");
}

#define IMPORTS "-imported@NEEDED_1@libneeded.so.2 -?optional@@ "

static bool binds(struct sample *sample, const char *name, const char *version)
{
    struct error err;
    struct dynamic_symbols *symbols = dynamic_symbols_read(&sample->source, &err);
    assert_non_null(symbols);
    struct symbol_import import = symbol_import_named(name);
    import.version = version;
    bool defined = dynamic_symbols_define(symbols, &import, false);
    dynamic_symbols_close(symbols);
    return defined;
}

static void assert_symbols(struct sample_shape shape)
{
    struct sample sample;
    struct buffer all = {0};
    struct buffer imports = {0};
    struct error err;
    sample_make(&sample, shape);
    assert_true(symbols_visit_all(&sample.source, describe, &all, &err));
    assert_true(symbols_visit_imports(&sample.source, describe, &imports, &err));
    assert_string_equal(buffer_text(&all), IMPORTS "+export_0@SAMPLE_1@ +export_1@SAMPLE_1@ ");
    assert_string_equal(buffer_text(&imports), IMPORTS);

    assert_true(symbols_export(&sample.source, "export_0"));
    assert_true(symbols_export(&sample.source, "export_1"));
    assert_false(symbols_export(&sample.source, "export_"));
    assert_false(symbols_export(&sample.source, "export_10"));
    assert_false(symbols_export(&sample.source, "imported"));
    assert_false(symbols_export(&sample.source, ""));
    assert_true(binds(&sample, "export_0", NULL));
    assert_true(binds(&sample, "export_1", "SAMPLE_1"));
    assert_false(binds(&sample, "export_1", "SAMPLE_2"));
    assert_false(binds(&sample, "export_", NULL));
    assert_false(binds(&sample, "imported", "NEEDED_1"));
    buffer_release(&all);
    buffer_release(&imports);
    sample_release(&sample);
}

static void both_hash_tables_work_in_every_encoding(void **state)
{
    (void)state;
    struct sample_shape shape = {.exports = 2, .headerless = true};
    EACH_ENCODING(shape)
    {
        shape.sysv_hash = false;
        assert_symbols(shape);
        shape.sysv_hash = true;
        assert_symbols(shape);
    }
}

static void imports_are_read_without_the_names_of_the_exports(void **state)
{
    (void)state;
    enum { EXPORTS = 100000 };
    struct sample sample;
    struct metered_source metered;
    struct buffer imports = {0};
    struct error err;
    sample_make(&sample, (struct sample_shape){.exports = EXPORTS, .sysv_hash = true});
    metered_source_open(&metered, &sample.source, 0);
    assert_true(symbols_visit_imports(&metered.source, describe, &imports, &err));
    assert_string_equal(buffer_text(&imports), IMPORTS);
    assert_in_range(metered.bytes, 1, EXPORTS * sizeof(Elf64_Sym) + 10 * 4096);
    buffer_release(&imports);
    sample_release(&sample);
}

static void a_chain_that_loops_ends(void **state)
{
    (void)state;
    struct sample sample;
    sample_make(&sample, (struct sample_shape){.exports = 2, .sysv_hash = true});
    /* The last symbol is number 4, and its link is the table's eighth word. */
    sample.bytes.data[sample_section(&sample, ".hash") + 7 * sizeof(Elf32_Word)] = 4;
    assert_true(symbols_export(&sample.source, "export_1"));
    assert_false(symbols_export(&sample.source, "export_0"));
    assert_true(binds(&sample, "export_1", NULL));
    assert_false(binds(&sample, "export_0", NULL));
    sample_release(&sample);
}

static void damaged_tables_are_errors(void **state)
{
    (void)state;
    static const struct {
        const char *section;
        size_t offset;
        const char *cause;
    } cases[] = {
        {".hash", 7, "the symbol table lies past the end"},
        {".gnu.hash", 3, "cannot read the hash table"},
        {".gnu.hash", 7, "a bucket points before its chains"},
        {".dynsym", 3 * sizeof(Elf64_Sym) + 3, "cannot read a symbol's name"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct sample sample;
        struct buffer text = {0};
        struct error err;
        sample_make(&sample, (struct sample_shape){.sysv_hash = i == 0});
        sample.bytes.data[sample_section(&sample, cases[i].section) + cases[i].offset] = 0xff;
        assert_false(symbols_visit_all(&sample.source, describe, &text, &err));
        assert_non_null(strstr(err.message, cases[i].cause));
        assert_false(symbols_export(&sample.source, "export_0"));
        buffer_release(&text);
        sample_release(&sample);
    }
}

static void a_failed_read_is_never_taken_for_a_table(void **state)
{
    (void)state;
    struct sample sample;
    struct metered_source metered;
    struct error err;
    sample_make(&sample, (struct sample_shape){.exports = 5000});
    metered_source_open(&metered, &sample.source, 0);
    struct dynamic_symbols *symbols = dynamic_symbols_read(&metered.source, &err);
    assert_int_equal(dynamic_symbols_count(symbols), 5003);
    dynamic_symbols_close(symbols);
    for (size_t failing = metered.reads; failing > 0; failing--) {
        metered_source_open(&metered, &sample.source, failing);
        assert_null(dynamic_symbols_read(&metered.source, &err));
        assert_non_null(strstr(err.message, "the medium failed"));
    }
    sample_release(&sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_hash_tables_work_in_every_encoding),
        cmocka_unit_test(imports_are_read_without_the_names_of_the_exports),
        cmocka_unit_test(a_chain_that_loops_ends),
        cmocka_unit_test(damaged_tables_are_errors),
        cmocka_unit_test(a_failed_read_is_never_taken_for_a_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
