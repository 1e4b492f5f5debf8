/* `.dynsym` and the hash tables that index it. */
#ifndef WHEELFIX_ELFEDIT_SYMBOL_TABLE_H
#define WHEELFIX_ELFEDIT_SYMBOL_TABLE_H

#include "elfedit/image.h"

struct symbol_table {
    uint64_t offset, count;
};

/* Finds `.dynsym`, which lies inside the file. It is empty if the file has none. */
bool symbol_table_locate(struct image *image, struct symbol_table *table, struct error *err);

typedef void symbol_entry_visitor(void *context, uint64_t index, const GElf_Sym *symbol);

/* Visits every entry in order, holding few at a time. Serves `.symtab` as well. */
bool symbol_table_scan(struct image *image, struct symbol_table table, symbol_entry_visitor *visit,
                       void *context, struct error *err);

/* Names may overlap, so a small table could spell out terabytes. Whoever reads many of them starts
 * with this budget and spends it on each. */
uint64_t symbol_names_budget(uint64_t strings_size);
bool symbol_names_spend(uint64_t *budget, const char *name, struct error *err);

/* The hash table that a loader would use: DT_GNU_HASH, or else DT_HASH. */
struct symbol_hash {
    bool gnu;
    uint32_t bucket_count; /* 0 if it leads nowhere, or the file has no table */
    uint32_t first_symbol; /* the one to which the first link of the chains belongs */
    uint32_t bloom_count, bloom_shift;
    uint32_t entry_size;             /* of a bucket or a link */
    uint64_t bloom, buckets, chains; /* ascending offsets, inside the file */
};

bool symbol_hash_locate(struct image *image, struct symbol_hash *hash, struct error *err);

/* Whether the hash table leads to a definition of `name`. */
bool symbol_table_defines(struct image *image, const char *name);

/* ELF_T_WORD, except on the two machines whose DT_HASH has wider entries. */
Elf_Type symbol_table_hash_type(struct codec codec, uint16_t machine);

#endif
