/* What the imports of a trial took from this machine, and who asked for it. */
#ifndef WHEELFIX_BUNDLE_REAL_LOADS_H
#define WHEELFIX_BUNDLE_REAL_LOADS_H

#include <string.h>

#include "patcher/bundle/trial.h"
#include "patcher/resolve/model.h"

/* The paths of the wheel's own files are those in its world. */
struct real_load {
    const char *name; /* as it was asked for, so perhaps a path */
    const char *found;
    const char *requester;
    enum { ASKED_BY_MACHINE, ASKED_BY_WHEEL, ASKED_BY_SCRIPT } asker;
    bool is_opened; /* by dlopen */
    /* For a script: the wheel's module that was loaded last before, or NULL, and whether the name
     * is an answer of find_library. */
    const char *module;
    bool was_sought;
};

struct real_loads {
    LIST_OF(struct real_load);
    struct map seen;
};

/* Adds them in the order of loading. Returns whether the wheel has opened a name that is new. */
bool real_loads_add(struct real_loads *loads, const struct trial *trial, struct model *model);

static inline bool real_load_is_by_name(const struct real_load *load)
{
    return load->is_opened && !strchr(load->name, '/');
}

#endif
