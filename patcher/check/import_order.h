/* Imports that work in one order and fail in the other. A process holds one library of each name,
 * so a module gets whichever copy was loaded first, and not the one that its search path leads to.
 */
#ifndef WHEELFIX_CHECK_IMPORT_ORDER_H
#define WHEELFIX_CHECK_IMPORT_ORDER_H

#include "patcher/world/file.h"

struct trial;
struct trials;

struct order_conflict {
    const char *name;
    const struct file *first,
        *first_copy; /* the module that does harm by coming first, and what it loads */
    const struct file *second, *second_copy, *requester; /* which then fails, through this file */
    const char *lack;     /* the version or symbol that the first copy lacks */
    struct trial *victim; /* the trial of `second`; NULL if that is the interpreter's own module */
    const struct trial *culprit; /* likewise for `first` */
    bool rpath_would_cure;       /* `first` misses the better copy only because of a DT_RUNPATH */
};

/* Fills the trials' list of conflicts. */
void import_order_find_conflicts(struct trials *trials);

#endif
