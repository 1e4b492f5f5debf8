/* What is said of one finding. The report fills it in, and the advice may replace the fix. */
#ifndef WHEELFIX_ADVICE_WORDING_H
#define WHEELFIX_ADVICE_WORDING_H

#include "patcher/advice/command.h"
#include "patcher/finding/finding.h"

/* Any but the cause may be NULL. */
struct wording {
    const char *cause;  /* reads well after "LIBRARY: ", and alone */
    const char *found;  /* what is there instead */
    const char *fix;    /* what to do; with commands, what leads up to them */
    const char *caveat; /* what to know before following the fix */
    const char *reason; /* why the fix is the one to choose */
    struct shell_commands commands;
};

#define CLEARED_STACK_CAVEAT "code that uses trampolines crashes after --clear-execstack"

#endif
