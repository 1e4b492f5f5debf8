/* The one place that decides how severe a finding is. */
#ifndef WHEELFIX_CHECK_SEVERITY_H
#define WHEELFIX_CHECK_SEVERITY_H

#include "patcher/check/rule_context.h"

/* Sets the severity, and for a failed load the reach, the cause and the import. A rule may have set
 * a cause other than that of the kind. */
void severity_settle(const struct rule_context *at, struct finding *finding);

#endif
