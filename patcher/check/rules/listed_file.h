/* Installed files that are not what their package lists, whether or not anything is known to load
 * them. It passes over those that already have an error. */
#ifndef WHEELFIX_CHECK_RULES_LISTED_FILE_H
#define WHEELFIX_CHECK_RULES_LISTED_FILE_H

#include "patcher/check/reporting.h"

void inspect_listed_files(struct check *check);

#endif
