/* Libraries that the wheel's Python opens by their bare names. The caller is ctypes, so no search
 * path of the wheel counts. The loader does find a name that is loaded, so a module that is
 * imported earlier gains the copy as a need. */
#ifndef WHEELFIX_BUNDLE_PYTHON_OPENS_H
#define WHEELFIX_BUNDLE_PYTHON_OPENS_H

#include "patcher/bundle/bundler.h"

struct python_open {
    const char *name;
    const struct copy *copy;
    struct files modules; /* that are to load it */
};

struct python_opens {
    LIST_OF(struct python_open);
};

/* After the survey. Each copy that is asked for gains the name. Warns of the libraries that only
 * this machine has, and of the copies that no module can load in time. */
struct python_opens python_opens_find(struct bundler *bundler);

/* Once the copies and their aliases are in the plan. */
void python_opens_lead(struct bundler *bundler, const struct python_opens *opens);

#endif
