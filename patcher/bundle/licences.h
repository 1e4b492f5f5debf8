/* The licence texts of what is bundled, under `.dist-info/licenses/bundled/`. */
#ifndef WHEELFIX_BUNDLE_LICENCES_H
#define WHEELFIX_BUNDLE_LICENCES_H

#include "patcher/bundle/origins.h"

/* Adds each package's texts to the plan, and the common ones that those of Debian refer to. Notes
 * the libraries of which neither a text nor the name of a licence is known. */
void licences_plan(struct bundler *bundler, const struct additions *additions);

#endif
