/* Whether code runs on a card, and under a driver. These are the rules alone: they ask nothing of
 * the machine. A driver is given by its branch, the first number of its version. A branch of 0 is
 * an unknown driver, which is taken to be new enough. */
#ifndef WHEELFIX_GPU_FIT_H
#define WHEELFIX_GPU_FIT_H

#include "patcher/catalog/gpus.h"
#include "patcher/gpu/card.h"

/* Worst first. */
enum gpu_fit {
    FIT_NONE,
    FIT_NEEDS_DRIVER, /* only PTX would do, and the driver is too old to compile it */
    FIT_UNKNOWN,      /* it turns on code that could not be read or understood */
    FIT_RUNS,
};

enum gpu_fit gpu_target_fit(const struct gpu_table *table, const struct gpu_target *target,
                            const struct gpu_card *card, unsigned branch);

/* Whether at least half of the containers have one of these targets. It need not be all, since some
 * are for one card only, and nvcc adds to each library one that has no kernels and no PTX. Failing
 * that, the driver links the relocatable code again, and needs every part of it. */
bool gpu_code_has_enough(const struct gpu_code *code, uint64_t targets);

/* The best fit that enough of the containers reach. */
enum gpu_fit gpu_code_fit(const struct gpu_table *table, const struct gpu_code *code,
                          const struct gpu_card *card, unsigned branch);

/* The newest CUDA major that the headers show to have compiled some of the code, or 0. */
unsigned gpu_code_cuda_major(const struct gpu_table *table, const struct gpu_code *code);

/* The first branch that is newer than the table, and so is taken to run everything. */
unsigned driver_first_beyond(const struct gpu_table *table);

bool driver_runs_cuda(const struct gpu_table *table, unsigned branch, unsigned major);

/* The oldest branch that runs the major; 0 if it is newer than the table. */
unsigned driver_oldest_for_cuda(const struct gpu_table *table, unsigned major);

/* The oldest card that NVIDIA's libraries of the major run on; 0 if the table has no word on it. */
unsigned cuda_oldest_capability(const struct gpu_table *table, unsigned major);

#endif
