/* What a real import shows, beyond the files that the loader refused for a reason that the model
 * knows. Where nothing explains a failure, it is told as it is. */
#ifndef WHEELFIX_CHECK_RULES_FAILED_IMPORT_H
#define WHEELFIX_CHECK_RULES_FAILED_IMPORT_H

#include "patcher/check/reporting.h"

/* The libraries that it asked for by name. */
void inspect_observed_names(struct check *check);

/* It comes last, since it leaves out what has been explained. */
void inspect_failed_imports(struct check *check);

#endif
