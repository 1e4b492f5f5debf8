/* Proof that a plan does no harm: every name that resolved before it resolves to the same file
 * after, unless a finding called that file the wrong one. */
#ifndef WHEELFIX_PLAN_HARM_H
#define WHEELFIX_PLAN_HARM_H

#include "patcher/check/check.h"

struct harm {
    const struct file *victim;
    const char *name;
    const struct file *before, *after; /* `after` is NULL if the name no longer resolves */
    const struct file *culprit;        /* the edited file to blame; NULL if none can be */
};

struct harms {
    LIST_OF(struct harm);
};

/* Loads each root of `before` again, in the view as it is now. Lists the first harm, and any others
 * that cannot follow from it, since their processes share no edited file with an earlier one's. */
struct harms harms_find(const struct check *before);

#endif
