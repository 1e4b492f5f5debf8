/* Extension modules that the importer cannot use at all: gone, damaged, without their hook, or
 * built for another interpreter. Each is reported only if no other build of the module would do. */
#ifndef WHEELFIX_CHECK_RULES_UNUSABLE_MODULE_H
#define WHEELFIX_CHECK_RULES_UNUSABLE_MODULE_H

#include "patcher/check/reporting.h"

void inspect_modules(struct check *check);

#endif
