/* The words for each kind of finding. */
#ifndef WHEELFIX_REPORT_WORDING_H
#define WHEELFIX_REPORT_WORDING_H

#include "patcher/check/finding.h"
#include "patcher/report/command.h"

/* Any but the cause may be NULL. */
struct wording {
    const char *cause;  /* reads well after "LIBRARY: ", and alone */
    const char *found;  /* what is there instead */
    const char *fix;    /* what to do; with commands, what leads up to them */
    const char *caveat; /* what to know before following the fix */
    const char *reason; /* why the fix is the one to choose */
    struct shell_commands commands;
};

/* With the finding's details filled in. */
struct wording wording_of(const struct finding *finding, struct arena *arena);

#endif
