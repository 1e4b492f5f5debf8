/* The libraries of the build machine that a wheel gains, and their names there. */
#ifndef WHEELFIX_BUNDLE_COPIES_H
#define WHEELFIX_BUNDLE_COPIES_H

#include "patcher/base/workers.h"
#include "patcher/bundle/bundler.h"

/* Lists a copy of the library, which is not in the plan yet. */
struct copy *copies_add(struct bundler *bundler, const struct file *found);

/* The name by which hosts have the library, if it is a part of a driver under any name. Else NULL.
 */
const char *copies_driver_name(const struct bundler *bundler, const struct file *found);

/* Names the copies, and adds them to the plan. Fails if one cannot be read, or its name is taken.
 */
bool copies_plan(struct bundler *bundler, const struct workers *workers, struct error *err);

/* Adds an alias for each other name by which a copy is opened. */
bool copies_plan_aliases(struct bundler *bundler, struct error *err);

#endif
