/* Whether the file that a name leads to, the winner, is the right one. */
#ifndef WHEELFIX_CHECK_RULES_WRONG_COPY_H
#define WHEELFIX_CHECK_RULES_WRONG_COPY_H

#include "patcher/check/reporting.h"

void inspect_resolved(const struct rule_context *at);

#endif
