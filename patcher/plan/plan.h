/* The rules of repair. The plan is the scene itself, edited: afterwards its objects hold their new
 * linkage, and its aliases are among them. Nothing is written. */
#ifndef WHEELFIX_PLAN_PLAN_H
#define WHEELFIX_PLAN_PLAN_H

#include "patcher/diagnosis/diagnosis.h"

/* Edits the scene until no finding has a remedy left, and proves that this does no harm. An edit
 * that would do harm is left out and reported. `findings` gets what was wrong, marked as fixed,
 * and what still is; it is filled in the scene's arena. Fails if harm cannot be avoided, or a limit
 * is passed. */
bool plan_make(struct loader *loader, const struct rules *rules, const struct diagnosis *before,
               struct findings *findings, struct error *err);

#endif
