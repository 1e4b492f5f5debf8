/* What a conda prefix's own records show to be wrong. */
#ifndef WHEELFIX_CHECK_RULES_CONDA_PACKAGE_H
#define WHEELFIX_CHECK_RULES_CONDA_PACKAGE_H

#include "patcher/check/reporting.h"

/* Reports the missing library if a package has it under another version. Returns whether it did. */
bool inspect_conda_release(const struct rule_context *at);

/* Libraries that a package lists, and that are gone or cut short, unless `told` has their names. */
void inspect_conda_files(struct check *check, const struct target *target, const struct map *told);

#endif
