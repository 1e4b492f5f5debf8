/* Proof that a plan does no harm: every name that resolved before it resolves to the same file
 * after, unless a finding called that file the wrong one. */
#ifndef WHEELFIX_PLAN_HARM_H
#define WHEELFIX_PLAN_HARM_H

#include "patcher/diagnosis/diagnosis.h"

struct harm {
    const struct object *victim;
    const char *name;
    const struct object *before, *after; /* `after` is NULL if the name no longer resolves */
    struct object *culprit;              /* the edited file to blame; NULL if none can be */
};

/* Loads each root of `before` again, in the scene as it is now. True at the first harm. */
bool harm_find(struct harm *harm, const struct diagnosis *before, struct loader *loader);

#endif
