/* Environment markers (PEP 508), judged for an unknown Python on Linux. */
#ifndef WHEELFIX_WHEEL_MARKER_H
#define WHEELFIX_WHEEL_MARKER_H

#include "patcher/base/slice.h"

struct marker_facts {
    struct slice extra;  /* the first that is compared with `extra`; empty if there is none */
    bool never_on_linux; /* false for a marker that cannot be read */
};

struct marker_facts marker_judge(const char *marker);

#endif
