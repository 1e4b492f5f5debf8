/* What can be wrong with one file, whatever it needs. */
#ifndef WHEELFIX_CHECK_RULES_SINGLE_FILE_H
#define WHEELFIX_CHECK_RULES_SINGLE_FILE_H

#include "patcher/check/reporting.h"

void inspect_files(struct check *check);

#endif
