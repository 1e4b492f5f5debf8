/* Whether a wheel's Requires-Dist really brings in the library that another wheel supplies: on this
 * platform, in a release that has it, directly or through the extra of a meta-package. */
#ifndef WHEELFIX_RESOLVE_DECLARATIONS_H
#define WHEELFIX_RESOLVE_DECLARATIONS_H

#include "patcher/resolve/model.h"

enum declaration_state {
    DECLARATION_HOLDS,
    DECLARATION_LACKING,
    DECLARATION_MISFITS, /* the distribution is required, but in releases that lack the library */
};

struct declaration {
    enum declaration_state state;
    bool is_under_extra; /* it holds only for those who ask for an extra */
    const char *wanted;  /* the requirement that would do */
    const char *misfit;  /* the line that is there instead */
};

/* `library` is a file of another distribution, or a promise. A line under an extra counts, and so
 * does one of any distribution that the file's own requires. */
struct declaration declaration_for(struct model *model, const struct file *file,
                                   const struct file *library);

#endif
