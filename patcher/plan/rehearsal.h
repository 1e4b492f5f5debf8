/* Trying on the model the wheelfix commands that a report would print. A finding whose command
 * would be refused, or would do harm, gets FIX_NONE_SAFE. The view is left as it was. */
#ifndef WHEELFIX_PLAN_REHEARSAL_H
#define WHEELFIX_PLAN_REHEARSAL_H

#include "patcher/check/check.h"

/* Puts the view's plan to the ELF editor. False if that has added to the model's refusals. */
typedef bool plan_trial(void *context);

/* For the findings of a check that no plan follows. If it returns false, check and rehearse again.
 */
bool rehearse_check(struct check *check, plan_trial *try_plan, void *context);

/* For the findings that the planner has left. The view holds its plan. */
void rehearse_after_plan(const struct check *before, struct findings *left);

#endif
