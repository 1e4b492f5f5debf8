/* What --trace saw and no other finding explains. */
#ifndef WHEELFIX_CHECK_RULES_TRACED_FAILURE_H
#define WHEELFIX_CHECK_RULES_TRACED_FAILURE_H

#include "patcher/check/reporting.h"

void inspect_trace(struct check *check);

#endif
