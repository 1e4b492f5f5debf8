/* What the extras of a meta-package bring in: `cuda-toolkit[cudart]==13.*` installs
 * nvidia-cuda-runtime. A wheel that is checked alone has nothing else to tell us so. The data is in
 * data/extras.tsv, which lists only the distributions that libraries.tsv knows. */
#ifndef WHEELFIX_CATALOG_EXTRAS_H
#define WHEELFIX_CATALOG_EXTRAS_H

#include "patcher/base/list.h"

/* The names are normalised. An extra that brings several distributions has a row for each. */
struct extra_row {
    const char *package;
    const char *versions; /* of the package; a specifier */
    const char *extra, *distribution;
};

struct extra_rows {
    LIST_OF(struct extra_row);
};

/* Parses the table, so call it only when a requirement has an extra. */
struct extra_rows extras_load(struct arena *arena);

#endif
