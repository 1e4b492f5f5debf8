/* The Python functions that load or look for a library. The data is in data/loading_calls.tsv. */
#ifndef WHEELFIX_CATALOG_LOADING_CALLS_H
#define WHEELFIX_CATALOG_LOADING_CALLS_H

#include "patcher/base/list.h"
#include "patcher/base/slice.h"

struct loading_call {
    const char *start, *end; /* of its name; `end` is NULL unless there is a `*` between them */
    bool takes_bare_name;    /* it hands a name without a slash to the loader as it is */
    bool is_finder;          /* it loads nothing, and looks for libNAME.so */
    bool is_global;          /* it always asks for RTLD_GLOBAL */
};

struct loading_calls {
    LIST_OF(struct loading_call);
};

struct loading_calls loading_calls_load(struct arena *arena);

/* NULL if no function of that name is known. */
const struct loading_call *loading_calls_find(const struct loading_calls *calls, struct slice name);

#endif
