/* GPU code that does not run on a card, and CUDA that does not run under a driver. */
#ifndef WHEELFIX_CHECK_RULES_GPU_FIT_H
#define WHEELFIX_CHECK_RULES_GPU_FIT_H

#include "patcher/check/result.h"

void inspect_gpu_fit(struct check *check);

#endif
