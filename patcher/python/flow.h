/* What may reach a call's arguments through the variables, parameters and results of its file.
 * The order of statements plays no part, and every argument may reach every parameter. */
#ifndef WHEELFIX_PYTHON_FLOW_H
#define WHEELFIX_PYTHON_FLOW_H

#include "patcher/python/outline.h"

/* Set `outline` and zero the rest. The index is made at the first question. */
struct flow {
    struct outline *outline;
    struct map origins;
    size_t questions, bytes_read;
};

struct inflow {
    struct strings literals;
    bool is_global, is_lazy; /* RTLD_GLOBAL or RTLD_LAZY is named, or a number has its bit */
    bool is_computed; /* there is more to it than a choice of plain strings without a slash */
    bool takes_parameter, lists_folder;
};

/* The work for one file is bounded. Past the bound, nothing is found. */
struct inflow flow_follow(struct flow *flow, const struct function *scope, struct slice arguments);

#endif
