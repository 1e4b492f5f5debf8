/* Inventory, diagnosis, plan, products, delivery. `check` stops after the second, and a dry run
 * before the last writes anything. */
#ifndef WHEELFIX_CLI_PIPELINE_H
#define WHEELFIX_CLI_PIPELINE_H

#include "patcher/apply/deliver.h"
#include "patcher/cli/options.h"

struct pipeline {
    const struct options *options;
    const struct targets *targets;
    struct outcomes *outcomes; /* one for each target that is not context */
    const struct catalog *catalog;
    struct delivery delivery;
    struct arena *arena;
};

/* Each fills in the outcomes. A target that fails does not stop the others. */
void pipeline_check_or_repair(const struct pipeline *pipeline);
void pipeline_undo(const struct pipeline *pipeline);

#endif
