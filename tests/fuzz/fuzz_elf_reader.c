/* Any bytes may go to the ELF readers, and what they give back must be usable. */
#include <assert.h>
#include <stdlib.h>

#include "elfedit/dynamic_symbols.h"
#include "elfedit/facts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct tally {
    size_t imports, bytes;
    char first_export[64];
};

static size_t length_of(const char *text)
{
    return text ? strlen(text) : 0;
}

static void count_symbol(void *context, const struct symbol *symbol)
{
    struct tally *tally = context;
    size_t length = strlen(symbol->name);
    tally->bytes += length + length_of(symbol->version) + length_of(symbol->version_file);
    tally->imports += !symbol->defined;
    if (symbol->defined && !tally->first_export[0] && length < sizeof tally->first_export)
        memcpy(tally->first_export, symbol->name, length);
}

static void check_facts(struct source *source)
{
    struct arena arena = {0};
    struct object_facts facts;
    struct error err;
    if (object_facts_read(&facts, source, &arena, &err)) {
        const char *const names[] = {facts.interpreter, facts.soname, facts.rpath, facts.runpath};
        for (size_t i = 0; i < ARRAY_COUNT(names); i++)
            assert(length_of(names[i]) <= source->size);
        const struct strings *const lists[] = {&facts.needed, &facts.version_definitions,
                                               &facts.dlopen_notes, &facts.filters,
                                               &facts.auxiliaries};
        for (size_t i = 0; i < ARRAY_COUNT(lists); i++)
            LIST_EACH (text, lists[i])
                assert(strlen(*text) <= source->size);
        LIST_EACH (need, &facts.version_needs)
            assert(strlen(need->file) <= source->size && strlen(need->version) <= source->size);
    }
    arena_release(&arena);
}

static void check_binding(struct source *source)
{
    enum { LOOKUPS = 64 };
    struct error err;
    struct dynamic_symbols *symbols = dynamic_symbols_read(source, &err);
    if (!symbols)
        return;
    struct tally exports = {0};
    dynamic_symbols_visit_exports(symbols, count_symbol, &exports);
    struct symbol_import own = symbol_import_named(exports.first_export);
    (void)dynamic_symbols_define(symbols, &own, false);
    (void)dynamic_symbols_define(symbols, &own, true);

    size_t entries = dynamic_symbols_count(symbols);
    size_t count;
    const struct symbol_import *imports = dynamic_symbols_imports(symbols, &count);
    for (size_t i = 0; i < MIN_OF(count, (size_t)LOOKUPS); i++) {
        assert(imports[i].index < entries && !imports[i].version == !imports[i].version_file);
        own.version = imports[i].version;
        (void)dynamic_symbols_define(symbols, &imports[i], i & 1);
        (void)dynamic_symbols_define(symbols, &own, false);
    }
    uint8_t *uses = memory_alloc(entries, 1);
    (void)symbol_uses_read(source, uses, entries, &err);
    free(uses);
    dynamic_symbols_close(symbols);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct source source;
    struct error err;
    source_open_slice(&source, (struct slice){data, size});
    check_facts(&source);
    check_binding(&source);

    uint64_t offset;
    uint64_t length;
    if (object_find_section(&source, ".dynamic", &offset, &length))
        assert(range_fits(offset, length, size));

    struct tally all = {0};
    struct tally imports = {0};
    bool has_all = symbols_visit_all(&source, count_symbol, &all, &err);
    bool has_imports = symbols_visit_imports(&source, count_symbol, &imports, &err);
    assert(!has_all || (has_imports && all.imports == imports.imports));
    (void)symbols_export(&source, all.first_export);
    assert(!source.broken);
    return 0;
}
