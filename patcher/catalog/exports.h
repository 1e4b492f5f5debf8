/* Which symbols can come from a library of the host. The data is in data/exports.tsv. */
#ifndef WHEELFIX_CATALOG_EXPORTS_H
#define WHEELFIX_CATALOG_EXPORTS_H

#include "patcher/base/list.h"

struct export_row {
    const char *library;    /* a pattern */
    struct strings symbols; /* patterns */
};

struct export_rows {
    LIST_OF(struct export_row);
};

struct export_rows exports_load(struct arena *arena);

/* NULL if nothing is known of the library. */
const struct strings *exports_of(const struct export_rows *rows, const char *library);

#endif
