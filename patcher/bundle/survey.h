/* Deciding, for every name that a wheel needs at any depth, who is to supply it. Nothing is edited.
 */
#ifndef WHEELFIX_BUNDLE_SURVEY_H
#define WHEELFIX_BUNDLE_SURVEY_H

#include "patcher/bundle/bundler.h"

/* Fills in the bundler's copies, demands and ways. A library that --exclude matches by its path is
 * from then on excluded by its name. */
void survey_run(struct bundler *bundler);

#endif
