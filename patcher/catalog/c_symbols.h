/* The symbols that any Python process has from its C library, for judging a wheel without a host.
 */
#ifndef WHEELFIX_CATALOG_C_SYMBOLS_H
#define WHEELFIX_CATALOG_C_SYMBOLS_H

#include "patcher/base/list.h"

/* Patterns, in the arena. */
struct strings c_symbols_load(struct arena *arena);

bool c_symbols_contain(const struct strings *patterns, const char *symbol);

#endif
