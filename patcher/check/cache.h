/* What the rules share during one check. No other folder may include this. */
#ifndef WHEELFIX_CHECK_CACHE_H
#define WHEELFIX_CHECK_CACHE_H

#include "patcher/base/id_map.h"
#include "patcher/base/map.h"

struct check_cache {
    struct id_map shadowed;          /* by requester: a hidden copy has what it lacks */
    struct id_map blames, unchecked; /* failed_load.c */
    struct id_map framework_ties;    /* other_framework.c */
    struct map missed_names;         /* unusable_module.c */
    bool knows_missed_names;
    struct map explained_imports; /* the real ones that have an error */
    struct map told_names;        /* the libraries that failed_import.c has reported */
    struct map conda_prefixes;    /* conda_package.c */
};

#endif
