/* Holding a finding about a file by itself against the real imports. Such a rule reads the file
 * without asking who loads it; a run shows whether that matters. */
#ifndef WHEELFIX_CHECK_RELEVANCE_H
#define WHEELFIX_CHECK_RELEVANCE_H

#include "patcher/check/rule_context.h"

/* Ties the finding to the import that it explains, if there is one. False if the finding is to be
 * left out, since a run refutes it or has nothing to do with it. */
bool relevance_settle(struct rule_context *at, struct finding *finding);

#endif
