/* Turning the survey's answers into edits and findings. */
#ifndef WHEELFIX_BUNDLE_DEMANDS_H
#define WHEELFIX_BUNDLE_DEMANDS_H

#include "patcher/bundle/bundler.h"

/* Makes each file ask for, and reach, what the survey chose. Returns false if a library is lacking,
 * and the user has not vouched for it. */
bool demands_meet(struct bundler *bundler);

/* Whether the file keeps needing libpython, which is then left to the host. */
bool demand_keeps_python(const struct bundler *bundler, const struct demand *demand);

#endif
