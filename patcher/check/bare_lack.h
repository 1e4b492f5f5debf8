/* Reporting a library that Python asks for by its bare name, and does not get.
 *
 * No search path helps, since the caller is ctypes. But a file that is loaded earlier can gain the
 * library as DT_NEEDED, and the loader then answers with what it has loaded. */
#ifndef WHEELFIX_CHECK_BARE_LACK_H
#define WHEELFIX_CHECK_BARE_LACK_H

#include "patcher/check/reporting.h"

struct bare_lack {
    const struct file *script; /* that asks */
    const char *name;
    struct route route;
    enum cause cause; /* unverified, or none for the usual one */
    const struct file
        *carrier; /* a file that is surely loaded before, and may take the need; or NULL */
};

/* An installed library of that name, or NULL. */
const struct file *bare_name_holder(struct model *model, const struct target *target,
                                    const char *name);

/* Reports nothing if the plan has given the carrier the need. */
void bare_name_report(struct check *check, const struct bare_lack *lack, const struct file *holder);

#endif
