/* The edits that the user asks for by option, whatever the check says. */
#ifndef WHEELFIX_PLAN_REQUESTS_H
#define WHEELFIX_PLAN_REQUESTS_H

#include "patcher/plan/editor.h"

/* Adds the edits of --drop-path, --path-tag, --add-path, --alias and --clear-execstack to the plan.
 * An --add-path or --alias that fits nothing goes into `findings`. */
void requests_apply(struct editor *editor, struct findings *findings);

#endif
