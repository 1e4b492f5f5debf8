/* Who gives a wheel's file the library that it needs, once the wheel is installed somewhere else.
 * The build machine is not consulted. Everything here is for a wheel's world only. */
#ifndef WHEELFIX_RESOLVE_SUPPLY_H
#define WHEELFIX_RESOLVE_SUPPLY_H

#include "patcher/catalog/policy.h"
#include "patcher/resolve/providers.h"

/* The first that fits counts. */
enum supply_kind {
    SUPPLY_OWN,      /* the wheel holds it, under some name */
    SUPPLY_TAG,      /* the policy guarantees it */
    SUPPLY_DRIVER,   /* it comes with a driver */
    SUPPLY_PYTHON,   /* it is the interpreter's own library */
    SUPPLY_INCLUDED, /* --include asks for it to be bundled */
    SUPPLY_WHEEL,    /* another wheel installs it */
    SUPPLY_EXCLUDED, /* --exclude leaves it to the host */
    SUPPLY_HOST,     /* it works only as the host has it */
    SUPPLY_NONE,
};

struct supply {
    enum supply_kind kind;
    const struct file *file; /* that the wheel or another holds; it may be a promise */
};

/* Without a policy, nothing is guaranteed. */
struct supply supply_of(struct model *model, const struct policy *policy, const struct file *file,
                        const char *name);

/* Whether a search path of the wheel leads to its own file of this name, which then hides any
 * host's.
 */
bool supply_is_own(struct model *model, const struct file *file, const char *name);

/* Whether the name is that of a driver's library, with or without its version. */
bool supply_is_drivers(const struct catalog *catalog, const char *name);

/* Whether a library of no stack is installed only with an extra, and so cannot be counted on. */
bool supply_rests_on_extra(struct model *model, const struct file *file,
                           const struct file *library);

/* Whether --bundle gives the file a search path for the name, even if something loads it first. */
bool supply_needs_path(struct model *model, const struct file *file, const char *name);

/* Whether a check leaves the name alone, in any world. That is what --exclude asks for, but with
 * --bundle it does not hold for a library that another wheel supplies. */
bool supply_is_vouched_for(struct model *model, const struct file *file, const char *name);

#endif
