/* An add-on that was built for another build of its framework. A file's framework is a distribution
 * other than its own, and outside the catalog, whose libraries it links to. */
#ifndef WHEELFIX_CHECK_RULES_OTHER_FRAMEWORK_H
#define WHEELFIX_CHECK_RULES_OTHER_FRAMEWORK_H

#include "patcher/check/reporting.h"

/* Reports the missing library if the framework was built without the file's stack, or for another
 * major of it. Installing that library would only bring the next failure. Returns whether it did.
 */
bool inspect_framework(const struct rule_context *at);

#endif
