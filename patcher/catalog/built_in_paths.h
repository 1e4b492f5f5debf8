/* Libraries with a built-in path to certificates, plug-ins or data. The rows are in
 * data/built_in_paths.tsv. */
#ifndef WHEELFIX_CATALOG_BUILT_IN_PATHS_H
#define WHEELFIX_CATALOG_BUILT_IN_PATHS_H

#include "patcher/base/list.h"

struct built_in_path {
    const char *library;   /* a pattern */
    const char *companion; /* the path matters only beside a library of this pattern; or NULL */
    struct strings paths;  /* patterns */
    const char *contents, *setting;
};

struct built_in_paths {
    LIST_OF(struct built_in_path);
};

struct built_in_paths built_in_paths_load(struct arena *arena);

#endif
