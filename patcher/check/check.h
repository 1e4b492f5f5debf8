/* What will not load in a view, why, and what would cure it. A check changes nothing. */
#ifndef WHEELFIX_CHECK_CHECK_H
#define WHEELFIX_CHECK_CHECK_H

#include "patcher/check/result.h"

/* Judges the model's view as it is now. The check must stay at its address. */
void check_run(struct check *check, struct model *model);

/* Fails, naming the file, if a chain of dependencies was too deep to follow. */
bool check_is_complete(const struct check *check, struct error *err);

/* Safe on a zeroed struct. The findings stay valid. */
void check_release(struct check *check);

#endif
