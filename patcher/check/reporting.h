/* How a rule tells what it has found. */
#ifndef WHEELFIX_CHECK_REPORTING_H
#define WHEELFIX_CHECK_REPORTING_H

#include "patcher/check/rule_context.h"

/* Fills in the target, the subject, the library and the severity, and adds the finding. Returns
 * whether it was added and a repair is to act on it. */
bool rule_report(const struct rule_context *at, struct finding finding);

/* What a finding can be about in place of an ELF file: a script, or a file that is gone. */
const struct file *file_in_name_only(struct model *model, const struct distribution *owner,
                                     const struct target *target, const char *path,
                                     const char *listed_name);

#endif
