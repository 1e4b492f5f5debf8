/* How a rule tells what it has found. */
#ifndef WHEELFIX_CHECK_REPORTING_H
#define WHEELFIX_CHECK_REPORTING_H

#include "patcher/check/rule_context.h"

/* Fills in the target, the subject, the library and the severity, and adds the finding. False if
 * it is dropped, or is only a note. */
bool rule_report(const struct rule_context *at, struct finding finding);

#endif
