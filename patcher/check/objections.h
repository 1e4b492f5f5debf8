/* Holding an install against what is installed: every requirement, and every library in use. */
#ifndef WHEELFIX_CHECK_OBJECTIONS_H
#define WHEELFIX_CHECK_OBJECTIONS_H

#include "patcher/check/model.h"

/* An install that would help one distribution. */
struct proposal {
    const struct distribution *beneficiary;
    const char *name, *versions;
    const char *library; /* that it is to bring, or NULL */
};

struct hearing {
    const char *versions; /* the proposal's, narrowed to what every requirement allows */
    struct objection objection;
};

/* The beneficiary's own requirements and libraries raise no objection. */
struct hearing proposal_hear(struct model *model, const struct proposal *proposal);

#endif
