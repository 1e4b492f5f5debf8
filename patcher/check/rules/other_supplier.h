/* A library that a wheel leaves to another wheel, or to the host. */
#ifndef WHEELFIX_CHECK_RULES_OTHER_SUPPLIER_H
#define WHEELFIX_CHECK_RULES_OTHER_SUPPLIER_H

#include "patcher/check/reporting.h"

/* For a name that the user vouches for. */
void inspect_excluded(const struct rule_context *at);

/* Whether Requires-Dist brings in the library that the name leads to. */
void inspect_requirement(const struct rule_context *at);

#endif
