/* Comparing two copies of a library by the symbols that a file asks of them. */
#ifndef WHEELFIX_RESOLVE_SYMBOL_GAP_H
#define WHEELFIX_RESOLVE_SYMBOL_GAP_H

#include "patcher/ldso/process.h"
#include "patcher/resolve/model.h"

/* The first symbol that `requester` imports and `other` exports, but nothing in the process does.
 * NULL if there is none, or if one of the files cannot be read. It lives in the model's arena. */
const char *symbol_gap_find(struct model *model, const struct load *load,
                            const struct file *requester, const struct file *winner,
                            const struct file *other);

#endif
