/* The dynamic symbols of an ELF file. */
#ifndef WHEELFIX_ELFEDIT_SYMBOLS_H
#define WHEELFIX_ELFEDIT_SYMBOLS_H

#include "patcher/base/source.h"

/* Its strings last only for the visit. */
struct symbol {
    const char *name;
    const char *version;      /* NULL if it has none */
    const char *version_file; /* for a versioned import, the library that it is asked of */
    bool defined, weak;
};

typedef void symbol_visitor(void *context, const struct symbol *symbol);

/* Visits every global symbol, imported or exported. */
bool symbols_visit_all(struct source *source, symbol_visitor *visit, void *context,
                       struct error *err);

/* Visits the imports only, in no stated order. Cheap in time and memory even where the exports
 * run to many megabytes. */
bool symbols_visit_imports(struct source *source, symbol_visitor *visit, void *context,
                           struct error *err);

/* Looks `name` up in the file's hash table, as the loader would. False for a damaged table. */
bool symbols_export(struct source *source, const char *name);

#endif
