/* The rules of repair: from the findings of a check to a plan. Nothing is written. */
#ifndef WHEELFIX_PLAN_PLANNER_H
#define WHEELFIX_PLAN_PLANNER_H

#include "patcher/check/check.h"

/* Extends the plan of the model's view until no finding has a repair left, and proves that it
 * does no harm. An edit that would do harm is left out and reported. `findings` gets what was
 * wrong, marked as fixed, and what still is; it is filled in the model's arena. Fails if harm
 * cannot be avoided, or a limit is passed. */
bool planner_run(const struct check *before, struct findings *findings, struct error *err);

#endif
