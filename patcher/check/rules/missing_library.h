/* Why a name leads to nothing that can be loaded. The first cause that fits is reported. */
#ifndef WHEELFIX_CHECK_RULES_MISSING_LIBRARY_H
#define WHEELFIX_CHECK_RULES_MISSING_LIBRARY_H

#include "patcher/check/reporting.h"

void inspect_missing(const struct rule_context *at);

#endif
