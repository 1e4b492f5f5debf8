/* Binding the symbols of a load, as the loader does with RTLD_NOW.
 *
 * A file's import is sought in its scope: the process's global files, then the root of the load and
 * all that the root needs. Only whether it is found matters here, not where, so a file is looked at
 * once: while the libraries that served it are in the scope, they still do. */
#ifndef WHEELFIX_LDSO_BINDING_H
#define WHEELFIX_LDSO_BINDING_H

#include "patcher/ldso/process.h"
#include "patcher/ldso/symbol_tables.h"

/* The strong imports of one file that nothing in its scope is known to define. */
struct unbound {
    const struct loaded *requester;
    LIST_OF(const struct symbol_import *);
};

struct binding {
    LIST_OF(struct unbound);
    struct files scope;
};

/* Set the tables, and zero the rest. What it remembers lives in their arena. */
struct binder {
    struct symbol_tables *tables;
    struct id_map served, uses;
};

/* Binds the files that the load brings in at once. The result lives in the process's arena. */
void binder_bind(struct binder *binder, const struct load *load, struct binding *binding);

/* The SYMBOL_USED bits of the file's symbol at `index`. The loader never looks for one without any.
 */
unsigned binder_use(struct binder *binder, const struct file *file, uint32_t index);

/* The first file of the scope, other than `requester`, that defines the symbol. NULL if none does.
 */
const struct file *binder_find(struct binder *binder, const struct files *scope,
                               const struct file *requester, const struct symbol_import *import,
                               bool musl);

#endif
