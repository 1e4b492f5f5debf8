/* A file's dynamic symbols, held for binding: its imports, and the lookup of a definition through
 * its own hash table. Any class and byte order will do, and section headers are not needed. */
#ifndef WHEELFIX_ELFEDIT_DYNAMIC_SYMBOLS_H
#define WHEELFIX_ELFEDIT_DYNAMIC_SYMBOLS_H

#include "elfedit/symbol_uses.h"
#include "elfedit/symbols.h"

/* Constant once open, so threads may share it. It holds no descriptor. */
struct dynamic_symbols;

/* Its strings last until the table that it came from is closed. */
struct symbol_import {
    const char *name;
    const char *version, *version_file; /* both NULL if it asks for no version */
    uint32_t gnu_hash;
    uint32_t index; /* in `.dynsym` */
    bool weak;
};

/* Both give NULL for a damaged file, with a cause that does not name it, and an empty table for a
 * file that is not for a loader. The first maps a file that has large tables, so that only the
 * pages which lookups touch take memory; it must not shrink until the table is closed. The second
 * copies the tables in file order, and is then done with the source. */
struct dynamic_symbols *dynamic_symbols_map(const char *path, struct error *err);
struct dynamic_symbols *dynamic_symbols_read(struct source *source, struct error *err);

/* Safe on NULL. */
void dynamic_symbols_close(struct dynamic_symbols *symbols);

/* The number of entries in `.dynsym`. */
size_t dynamic_symbols_count(const struct dynamic_symbols *symbols);

/* The undefined symbols, by index, and the versioned variables that a program copies from a
 * library. The program defines those too, so it must be left out of the search for them. */
const struct symbol_import *dynamic_symbols_imports(const struct dynamic_symbols *symbols,
                                                    size_t *count);

/* Whether glibc's loader, or musl's, would bind the import to a definition in this file. */
bool dynamic_symbols_define(const struct dynamic_symbols *symbols,
                            const struct symbol_import *import, bool musl);

/* A strong import without a version. `name` is not copied. */
struct symbol_import symbol_import_named(const char *name);

/* Visits every definition that glibc could bind to. The strings last until the table is closed. */
void dynamic_symbols_visit_exports(const struct dynamic_symbols *symbols, symbol_visitor *visit,
                                   void *context);

#endif
