/* Which definition an import binds to, within one file.
 *
 * Both loaders walk the hash chain of the name, and a file may define a name once for each version.
 * musl ignores versions, except that it passes over the hidden ones (`name@V`, where `name@@V` is
 * the default). For glibc:
 *
 *   - An import with a version takes a definition of that version, hidden or not. It also takes one
 *     that has no version and is not hidden.
 *   - An import without one takes a definition that has none, or has the file's first version,
 *     since that is what the name meant before the file had versions. Failing those it takes the
 *     default version.
 *
 * Once an entry is chosen, the rest of the chain is not tried, even if that entry is then no use.
 */
#include "elfedit/dynamic_symbols.h"
#include "elfedit/held_symbols.h"

enum { FIRST_VERSION = VER_NDX_GLOBAL + 1 };

struct search {
    const struct dynamic_symbols *symbols;
    const struct symbol_import *import;
    bool musl;
    size_t chosen;           /* an index, or 0 */
    size_t fallback;         /* the default version's */
    unsigned fallback_count; /* of default versions */
};

static bool has_a_value(const GElf_Sym *entry, bool musl)
{
    unsigned type = GELF_ST_TYPE(entry->st_info);
    bool known = type == STT_NOTYPE || type == STT_OBJECT || type == STT_FUNC || type == STT_COMMON
              || type == STT_TLS || (type == STT_GNU_IFUNC && !musl);
    return known && entry->st_shndx != SHN_UNDEF
        && (entry->st_value || type == STT_TLS || (entry->st_shndx == SHN_ABS && !musl));
}

static bool glibc_accepts_version(struct search *search, size_t index, uint16_t number)
{
    bool hidden = number & VERSION_HIDDEN;
    if (search->import->version) {
        const char *version = version_names_find(&search->symbols->versions, number).name;
        return version ? strcmp(version, search->import->version) == 0 : !hidden;
    }
    if ((number & VERSION_NUMBER_MASK) <= FIRST_VERSION)
        return true;
    if (!hidden) {
        search->fallback = index;
        search->fallback_count++;
    }
    return false;
}

/* Returns whether the search is over. */
static bool consider(struct search *search, size_t index)
{
    GElf_Sym entry = held_entry(search->symbols, index);
    const char *name = held_name(search->symbols, &entry);
    if (!name || strcmp(name, search->import->name) != 0)
        return false;
    uint16_t number = held_version_number(search->symbols, index);
    bool accepted = search->musl
                      ? !(number & VERSION_HIDDEN)
                      : has_a_value(&entry, false) && glibc_accepts_version(search, index, number);
    if (accepted)
        search->chosen = index;
    return accepted;
}

/* False only if the file certainly lacks the name, which is the answer to most lookups. */
static bool bloom_admits(const struct dynamic_symbols *symbols, uint32_t hash)
{
    bool wide = symbols->codec.wide;
    unsigned last_bit = wide ? 63 : 31;
    size_t index = (hash >> (wide ? 6 : 5)) & (symbols->hash.bloom_count - 1);
    uint64_t word = held_number(symbols, symbols->bloom, index, wide ? 8 : 4);
    uint32_t second = hash >> (symbols->hash.bloom_shift & 31);
    return (word >> (hash & last_bit)) & (word >> (second & last_bit)) & 1;
}

static void walk_gnu_chain(struct search *search)
{
    const struct dynamic_symbols *symbols = search->symbols;
    uint32_t hash = search->import->gnu_hash;
    size_t links = symbols->chains.size / sizeof hash;
    size_t first = symbols->hash.first_symbol;
    size_t index = (size_t)held_number(symbols, symbols->buckets, hash % symbols->hash.bucket_count,
                                       sizeof hash);
    for (; index && index >= first && index - first < links; index++) {
        /* A link is the symbol's hash, but for its lowest bit, which ends the chain. */
        uint64_t link = held_number(symbols, symbols->chains, index - first, sizeof hash);
        if (((link | 1) == (hash | 1) && consider(search, index)) || link & 1)
            return;
    }
}

static void walk_sysv_chain(struct search *search)
{
    const struct dynamic_symbols *symbols = search->symbols;
    size_t size = symbols->hash.entry_size;
    size_t links = symbols->chains.size / size;
    uint64_t index = held_number(symbols, symbols->buckets,
                                 elf_hash(search->import->name) % symbols->hash.bucket_count, size);
    /* A chain longer than the table is a loop. */
    for (size_t steps = 0; index && index < links && steps < links; steps++) {
        if (consider(search, (size_t)index))
            return;
        index = held_number(symbols, symbols->chains, (size_t)index, size);
    }
}

bool dynamic_symbols_define(const struct dynamic_symbols *symbols,
                            const struct symbol_import *import, bool musl)
{
    const struct symbol_hash *hash = &symbols->hash;
    if (hash->bucket_count == 0 || (hash->gnu && !bloom_admits(symbols, import->gnu_hash)))
        return false;
    struct search search = {.symbols = symbols, .import = import, .musl = musl};
    (hash->gnu ? walk_gnu_chain : walk_sysv_chain)(&search);
    if (!search.chosen && search.fallback_count != 1)
        return false;
    GElf_Sym entry = held_entry(symbols, search.chosen ? search.chosen : search.fallback);
    if (musl)
        entry.st_other = STV_DEFAULT; /* which musl never looks at */
    return has_a_value(&entry, musl) && entry_is_shared(&entry);
}

void dynamic_symbols_visit_exports(const struct dynamic_symbols *symbols, symbol_visitor *visit,
                                   void *context)
{
    for (size_t i = 1; i < symbols->count; i++) {
        GElf_Sym entry = held_entry(symbols, i);
        struct symbol symbol = {
            .name = held_name(symbols, &entry),
            .version = version_names_find(&symbols->versions, held_version_number(symbols, i)).name,
            .defined = true,
            .weak = GELF_ST_BIND(entry.st_info) == STB_WEAK,
        };
        if (symbol.name && has_a_value(&entry, false) && entry_is_shared(&entry))
            visit(context, &symbol);
    }
}
