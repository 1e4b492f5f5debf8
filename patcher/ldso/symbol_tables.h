/* The symbol tables of files, each opened once and kept. Identical members of wheels share theirs.
 */
#ifndef WHEELFIX_LDSO_SYMBOL_TABLES_H
#define WHEELFIX_LDSO_SYMBOL_TABLES_H

#include "elfedit/dynamic_symbols.h"
#include "patcher/world/file.h"

/* Set the arena, and zero the rest. */
struct symbol_tables {
    struct arena *arena;
    struct id_map by_content;
    struct {
        LIST_OF(struct dynamic_symbols *);
    } open;
};

/* NULL if the file has no bytes, or its tables cannot be read. */
const struct dynamic_symbols *symbol_tables_of(struct symbol_tables *tables,
                                               const struct file *file);

/* Whether the file is known to export the symbol. */
bool symbol_tables_define(struct symbol_tables *tables, const struct file *file,
                          const struct symbol_import *symbol, bool musl);

/* Ends the life of every table, and of the names in it. */
void symbol_tables_release(struct symbol_tables *tables);

#endif
