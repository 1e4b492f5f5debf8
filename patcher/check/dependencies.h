/* Going through every name that every root asks for, and handing each to the rule that it concerns.
 */
#ifndef WHEELFIX_CHECK_DEPENDENCIES_H
#define WHEELFIX_CHECK_DEPENDENCIES_H

#include "patcher/check/result.h"

void inspect_roots(struct check *check);

#endif
