/* Carrying out a run. Without --import and --trace there is one round.
 *
 * An import or a program stops at its first failure, so it is run again after each round that
 * changed something. The last round changes nothing, and the report ends with what is still wrong.
 */
#ifndef WHEELFIX_ROUNDS_H
#define WHEELFIX_ROUNDS_H

#include "patcher/run.h"

/* Fills in the outcomes of a prepared run. */
void rounds_carry_out(struct run *run, const struct workers *workers);

#endif
