/* Libraries that Python code asks for by their bare names. The caller is ctypes, so no search path
 * of the package counts: only the interpreter's, the host's, and what is loaded already. */
#ifndef WHEELFIX_IMPORT_BARE_NAMES_H
#define WHEELFIX_IMPORT_BARE_NAMES_H

#include "patcher/import/sequence.h"
#include "patcher/python/step.h"
#include "patcher/resolve/model.h"

struct bare_request {
    const char *script;
    const struct source_step *step;
    struct strings
        names;         /* any one will do; find_library("x") asks for libx.so under any version */
    bool has_fallback; /* the script goes on to load something by its path */
};

struct bare_requests {
    LIST_OF(struct bare_request);
};

/* All that the distribution's scripts make, whether or not an import gets there. */
struct bare_requests bare_requests_of(struct model *model, const struct distribution *distribution);

/* Whether the target's interpreter would find the name by itself. Only for the installed world. */
bool bare_name_is_found(struct model *model, const struct target *target, const char *name,
                        bool under_any_version);

#endif
