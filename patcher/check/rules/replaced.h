/* A library that Python calls through ctypes or cffi has no imports to check it by. So when another
 * file has taken its place, the evidence is that the source names none of its functions. */
#ifndef WHEELFIX_CHECK_RULES_REPLACED_H
#define WHEELFIX_CHECK_RULES_REPLACED_H

#include "patcher/check/reporting.h"

void inspect_replaced(struct check *check, const struct root *root);

#endif
