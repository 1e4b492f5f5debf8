/* Trying on the model the wheelfix commands that a report would print. A finding whose command
 * would be refused, or would do harm, gets FIX_NONE_SAFE. The view is left as it was. */
#ifndef WHEELFIX_PLAN_REHEARSAL_H
#define WHEELFIX_PLAN_REHEARSAL_H

#include "patcher/check/check.h"

/* For the findings of a check that no plan follows. */
void rehearse_check(struct check *check);

/* For the findings that the planner has left. The view holds its plan. */
void rehearse_after_plan(const struct check *before, struct findings *left);

#endif
