/* Whether a distribution asks for one that the catalog knows. */
#ifndef WHEELFIX_RESOLVE_DECLARED_H
#define WHEELFIX_RESOLVE_DECLARED_H

#include "patcher/resolve/model.h"

/* At any depth, perhaps under an extra, or through an extra of a meta-package that is absent. */
bool is_declared(struct model *model, const struct distribution *distribution, const char *name);

#endif
