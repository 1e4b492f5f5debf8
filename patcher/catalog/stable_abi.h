/* The symbols that a wheel tagged abi3 may take from CPython. The data is in data/stable_abi.tsv.
 */
#ifndef WHEELFIX_CATALOG_STABLE_ABI_H
#define WHEELFIX_CATALOG_STABLE_ABI_H

#include "patcher/base/list.h"
#include "patcher/base/map.h"

struct stable_abi {
    struct map minors, families;
    unsigned newest; /* the last Python 3 minor that the table knows */
};

struct stable_abi stable_abi_load(struct arena *arena);

/* The minor of the Python 3 that added the symbol, or 0 if it is not stable. */
unsigned stable_abi_since(const struct stable_abi *abi, const char *symbol);

/* Whether the name is of one of CPython's families, as PyList_New is and PySide_Init is not. */
bool stable_abi_is_cpythons(const struct stable_abi *abi, const char *symbol);

#endif
