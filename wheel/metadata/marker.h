/* Environment markers (PEP 508), judged for a Linux target of which only a part may be known. */
#ifndef WHEELFIX_WHEEL_METADATA_MARKER_H
#define WHEELFIX_WHEEL_METADATA_MARKER_H

#include "patcher/base/list.h"

/* Ordered so that `and` is the lesser of two and `or` the greater. */
enum truth { TRUTH_FALSE, TRUTH_UNKNOWN, TRUTH_TRUE };

/* A NULL field is unknown. Each of the two versions is derived from the other as far as it can be:
 * with "3.11" alone, a question about the full version is answered if every 3.11.x agrees. */
struct marker_environment {
    const char *python_version;      /* "3.11" */
    const char *python_full_version; /* "3.11.7" */
    const char *implementation;      /* "cpython", "pypy" */
    const char *machine;             /* "x86_64" */
};

/* False if `marker` is malformed. Adds the extras that it names to `extras`, normalised. */
bool marker_parse(const char *marker, struct strings *extras, struct arena *arena);

/* `extra` is the one that was asked for, in any spelling, or NULL. The answer is unknown for a
 * malformed marker, and for a comparison that the standard leaves undefined. */
enum truth marker_evaluate(const char *marker, const struct marker_environment *environment,
                           const char *extra);

#endif
