/* One line of system packages for all that a distribution lacks. Results live in the arena. */
#ifndef WHEELFIX_ADVICE_SYSTEM_ADVICE_H
#define WHEELFIX_ADVICE_SYSTEM_ADVICE_H

#include "patcher/advice/installers.h"
#include "patcher/advice/wording.h"

/* Set the first, and zero the rest. It takes only findings with FIX_SYSTEM_PACKAGE. */
struct system_adviser {
    struct installers *installers;
    struct id_map orders; /* by distribution, severity and whether it is fixed */
};

/* Call it for every finding before the first advice. */
void system_advice_gather(struct system_adviser *adviser, const struct finding *finding);

/* Returns whether the packages go into a conda prefix, where a repair may have to lead to them. */
bool system_advice_give(struct system_adviser *adviser, const struct finding *finding,
                        struct wording *wording);

#endif
