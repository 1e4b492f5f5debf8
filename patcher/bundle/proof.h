/* --bundle --import: the verdict on the trial of the finished wheel. */
#ifndef WHEELFIX_BUNDLE_PROOF_H
#define WHEELFIX_BUNDLE_PROOF_H

#include "patcher/bundle/bundle.h"

/* Reports each import that fails, and each file that the wheel still takes from this machine.
 * `model` holds the plan from which the result was made. */
void proof_report(struct model *model, const struct bundle *bundle, const struct trial *input,
                  const struct trial *result, struct findings *findings);

#endif
