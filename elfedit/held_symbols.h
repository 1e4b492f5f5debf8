/* What struct dynamic_symbols holds, for the code that fills it and the code that searches it. */
#ifndef WHEELFIX_ELFEDIT_HELD_SYMBOLS_H
#define WHEELFIX_ELFEDIT_HELD_SYMBOLS_H

#include "elfedit/symbol_table.h"
#include "elfedit/versions.h"

/* The tables are as the file has them. A table that it lacks is empty. */
struct dynamic_symbols {
    struct codec codec;
    bool swapped; /* its byte order is not the host's */
    struct symbol_hash hash;
    struct slice bloom, buckets, chains;
    struct slice entries, version_numbers; /* each has `count` items */
    struct slice strings;                  /* ends with a terminator */
    size_t count;
    struct version_names versions;
    struct buffer imports; /* of struct symbol_import */

    struct slice mapping; /* of the whole file, unless all the tables are copies in `arena` */
    struct arena arena;
};

/* Item `index` of a table whose items have 2, 4 or 8 bytes. Lookups run millions of times, so this
 * does not go through the codec. */
static inline uint64_t held_number(const struct dynamic_symbols *symbols, struct slice table,
                                   size_t index, size_t size)
{
    const uint8_t *bytes = table.data + index * size;
    uint16_t half;
    uint32_t word;
    uint64_t wide;
    if (size == sizeof half) {
        memcpy(&half, bytes, sizeof half);
        return symbols->swapped ? __builtin_bswap16(half) : half;
    }
    if (size == sizeof word) {
        memcpy(&word, bytes, sizeof word);
        return symbols->swapped ? __builtin_bswap32(word) : word;
    }
    memcpy(&wide, bytes, sizeof wide);
    return symbols->swapped ? __builtin_bswap64(wide) : wide;
}

static inline GElf_Sym held_entry(const struct dynamic_symbols *symbols, size_t index)
{
    GElf_Sym entry;
    if (symbols->codec.wide && !symbols->swapped)
        memcpy(&entry, symbols->entries.data + index * sizeof entry, sizeof entry);
    else
        codec_decode(symbols->codec, ELF_T_SYM,
                     symbols->entries.data + index * codec_size(symbols->codec, ELF_T_SYM), &entry,
                     1);
    return entry;
}

/* NULL if the entry points outside the strings. */
static inline const char *held_name(const struct dynamic_symbols *symbols, const GElf_Sym *entry)
{
    return entry->st_name < symbols->strings.size
             ? (const char *)symbols->strings.data + entry->st_name
             : NULL;
}

/* With its VERSION_HIDDEN bit. */
static inline uint16_t held_version_number(const struct dynamic_symbols *symbols, size_t index)
{
    return symbols->version_numbers.size
             ? (uint16_t)held_number(symbols, symbols->version_numbers, index, sizeof(uint16_t))
             : VER_NDX_GLOBAL;
}

/* Whether the symbol takes part in binding between files. */
static inline bool entry_is_shared(const GElf_Sym *entry)
{
    unsigned binding = GELF_ST_BIND(entry->st_info);
    unsigned visibility = GELF_ST_VISIBILITY(entry->st_other);
    return (binding == STB_GLOBAL || binding == STB_WEAK || binding == STB_GNU_UNIQUE)
        && visibility != STV_HIDDEN && visibility != STV_INTERNAL;
}

#endif
