/* Whether the test of an `if` holds when a module is imported on Linux. */
#ifndef WHEELFIX_PYTHON_CONDITION_H
#define WHEELFIX_PYTHON_CONDITION_H

#include "patcher/python/tokens.h"

/* Ordered so that `and` is the least of its sides, and `or` the greatest. */
enum truth { TRUTH_NO, TRUTH_UNKNOWN, TRUTH_YES };

enum truth condition_truth(struct tokens test);

#endif
