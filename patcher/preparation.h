/* From a request to the targets of a run, and where their results go. */
#ifndef WHEELFIX_PREPARATION_H
#define WHEELFIX_PREPARATION_H

#include "patcher/run.h"

/* A failure is a usage error, and nothing is written. */
bool run_prepare(struct run *run, const struct request *request, struct error *err);

/* Finds the targets anew, for another round. */
bool run_prepare_again(struct run *run, struct error *err);

#endif
