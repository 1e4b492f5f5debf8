/* Imports that work in one order and fail in the other. A process holds one library of each name,
 * so a module gets whichever copy was loaded first, and not the one that its search path leads to.
 */
#ifndef WHEELFIX_IMPORT_IMPORT_ORDER_H
#define WHEELFIX_IMPORT_IMPORT_ORDER_H

#include "patcher/import/root.h"

/* Fills the roots' list of conflicts. */
void import_order_find_conflicts(struct roots *roots);

#endif
