/* A library that Python code asks for by its bare name, and that the interpreter would not find. */
#ifndef WHEELFIX_CHECK_RULES_BARE_NAME_H
#define WHEELFIX_CHECK_RULES_BARE_NAME_H

#include "patcher/check/reporting.h"

void inspect_bare_names(struct check *check);

#endif
