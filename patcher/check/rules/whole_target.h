/* What can be wrong with a target as a whole. A clean report on the wrong thing, or on
 * part of the thing, would pass for an all-clear. */
#ifndef WHEELFIX_CHECK_RULES_WHOLE_TARGET_H
#define WHEELFIX_CHECK_RULES_WHOLE_TARGET_H

#include "patcher/check/reporting.h"

void inspect_installed_targets(struct check *check);

/* The metadata, and --exclude. */
void inspect_inputs(struct check *check);

/* The Python files that the other passes wanted to read, and could not. */
void inspect_unread_scripts(struct check *check);

#endif
