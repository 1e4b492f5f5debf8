/* A wheel tagged abi3 promises to use only the stable ABI of its oldest Python. */
#ifndef WHEELFIX_CHECK_RULES_ABI3_H
#define WHEELFIX_CHECK_RULES_ABI3_H

#include "patcher/resolve/model.h"

/* One finding for each file that breaks the promise. */
struct findings abi3_breaches(struct model *model);

#endif
