/* The one place that decides how severe a finding is. */
#ifndef WHEELFIX_CHECK_SEVERITY_H
#define WHEELFIX_CHECK_SEVERITY_H

#include "patcher/check/rule_context.h"

/* Sets `severity` and `is_unused`, from the finding's kind and evidence and from where it was met.
 */
void severity_settle(const struct rule_context *at, struct finding *finding);

#endif
