/* An entry that looks wrong may be the only way to a library. So the entries that the findings
 * would drop are dropped from the view, all at once, and what they led to is searched for again. */
#ifndef WHEELFIX_CHECK_RULES_NEEDED_ENTRIES_H
#define WHEELFIX_CHECK_RULES_NEEDED_ENTRIES_H

#include "patcher/check/reporting.h"

/* It revises the fixes of the findings that are there, so it comes after the others. */
void inspect_entries_to_drop(struct check *check);

#endif
