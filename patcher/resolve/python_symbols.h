/* What a wheel's files take from CPython. */
#ifndef WHEELFIX_RESOLVE_PYTHON_SYMBOLS_H
#define WHEELFIX_RESOLVE_PYTHON_SYMBOLS_H

#include "patcher/catalog/stable_abi.h"
#include "patcher/resolve/model.h"

struct symbol_imports {
    LIST_OF(const struct symbol_import *);
};

const struct stable_abi *python_stable_abi(struct model *model);

/* The file's strong imports that have the names of CPython's, and that no library of its own
 * distribution defines. They last as long as the model. */
struct symbol_imports python_symbols_taken(struct model *model, const struct file *file);

#endif
