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

struct reach {
    struct strings literals;
    bool is_global; /* RTLD_GLOBAL is named */
};

/* The work for one file is bounded. Past the bound, nothing is found. */
struct reach flow_follow(struct flow *flow, const struct function *scope, struct slice arguments);

#endif
