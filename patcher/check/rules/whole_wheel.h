/* What can be wrong with a wheel as a whole. */
#ifndef WHEELFIX_CHECK_RULES_WHOLE_WHEEL_H
#define WHEELFIX_CHECK_RULES_WHOLE_WHEEL_H

#include "patcher/check/reporting.h"

void inspect_wheel(struct check *check);

#endif
