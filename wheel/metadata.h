/* What METADATA, or an egg's PKG-INFO, says about a distribution and its requirements. */
#ifndef WHEELFIX_WHEEL_METADATA_H
#define WHEELFIX_WHEEL_METADATA_H

#include "patcher/base/list.h"
#include "patcher/base/slice.h"

struct requirement {
    const char *name;      /* normalised */
    struct strings extras; /* those asked of it, normalised */
    const char *specifier; /* such as "==11.7.99", without spaces or brackets; "" for any */
    const char *marker;    /* "" for none */
    const char *extra;     /* the extra that the marker asks for, normalised, or NULL */
    bool never_on_linux;   /* the marker rules Linux out */
};

struct metadata {
    const char *name;                      /* normalised; NULL if absent */
    const char *version, *requires_python; /* NULL if absent */
    struct {
        LIST_OF(struct requirement);
    } requirements;
};

/* Never fails: it skips what it cannot understand. The result lives in `arena`. */
void metadata_parse(struct metadata *metadata, struct slice text, struct arena *arena);

/* Whether some release of Python 3.`minor` meets Requires-Python. */
bool metadata_allows_python(const struct metadata *metadata, unsigned minor);

#endif
