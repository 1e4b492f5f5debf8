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

/* Whether the hash table leads to a definition of `name`. */
bool symbol_table_defines(struct image *image, const char *name);

/* ELF_T_WORD, except on the two machines whose DT_HASH has wider entries. */
Elf_Type symbol_table_hash_type(struct codec codec, uint16_t machine);

#endif
