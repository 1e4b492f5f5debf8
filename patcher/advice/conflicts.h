/* Holding an install against what is installed: every requirement, and every library in use. */
#ifndef WHEELFIX_ADVICE_CONFLICTS_H
#define WHEELFIX_ADVICE_CONFLICTS_H

#include "patcher/resolve/model.h"

/* An install that would help one distribution. */
struct proposal {
    const struct distribution *beneficiary;
    const char *name, *versions;
    const char *library; /* that it is to bring, or NULL */
};

struct vetting {
    const char *versions; /* the proposal's, narrowed to what every requirement allows */
    struct conflict conflict;
};

/* The beneficiary's own requirements and libraries raise no conflict. */
struct vetting proposal_vet(struct model *model, const struct proposal *proposal);

#endif
