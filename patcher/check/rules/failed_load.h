/* What stops a load although its libraries are there: symbols, and the loader's other refusals. */
#ifndef WHEELFIX_CHECK_RULES_FAILED_LOAD_H
#define WHEELFIX_CHECK_RULES_FAILED_LOAD_H

#include "patcher/check/reporting.h"

void inspect_load(struct check *check, const struct root *root);

/* Whether the requester would lack symbols that it needs of `provider`, were it led there. */
bool inspect_provider_lacks_symbols(const struct rule_context *at, const struct file *provider);

#endif
