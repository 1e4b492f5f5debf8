/* Comparing two copies of a library by the symbols that a file asks of them. */
#ifndef WHEELFIX_DIAGNOSIS_SYMBOL_GAP_H
#define WHEELFIX_DIAGNOSIS_SYMBOL_GAP_H

#include "patcher/loader/process.h"

/* The first symbol that `requester` imports and `other` exports, but nothing in the process does.
 * NULL if there is none, or if one of the files cannot be read. The symbols that it reads stay with
 * their binaries, in `arena`, and so does the name. */
const char *symbol_gap_find(const struct process *process, const struct object *requester,
                            const struct object *winner, const struct object *other,
                            struct arena *arena);

#endif
