/* How a rule tells of something that a repair cures. */
#ifndef WHEELFIX_CHECK_REPAIRABLE_H
#define WHEELFIX_CHECK_REPAIRABLE_H

#include "patcher/check/reporting.h"

/* Reports a finding that `repair` cures, and records the repair unless nothing uses the file. The
 * repair needs no name. Where it cannot be carried out, the fix says why. */
void rule_report_curable(const struct rule_context *at, struct finding finding,
                         struct repair repair);

#endif
