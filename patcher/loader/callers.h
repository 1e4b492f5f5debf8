/* Recognising, from its own bytes, a file that the catalog knows to open libraries at run time. */
#ifndef WHEELFIX_LOADER_CALLERS_H
#define WHEELFIX_LOADER_CALLERS_H

#include "patcher/inventory/target.h"
#include "patcher/loader/catalog.h"

struct caller {
    const struct catalog_caller *rule; /* NULL if none matches */
    struct strings strings;            /* those of the file's that the rule asks about */
    struct strings imports;            /* likewise */
    unsigned cuda_major;               /* from its strings or its GPU code; 0 if they do not say */
};

/* Fills `binary->caller` on first use. A file that cannot be read matches no rule. */
const struct caller *caller_of(struct binary *binary, const struct catalog *catalog,
                               struct arena *arena);

/* The same for all the files that will be judged, on several threads. */
void callers_recognise(const struct targets *targets, const struct catalog *catalog,
                       const struct workers *workers, struct arena *arena);

/* The outcome of a test that the file alone decides. Any other test passes. */
bool caller_passes(const struct caller *caller, const struct binary *binary,
                   const struct catalog_test *test);

#endif
