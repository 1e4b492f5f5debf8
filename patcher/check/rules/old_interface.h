/* Files that were built for an older release of an interface of the catalog. They load, and the
 * installed release then refuses them. */
#ifndef WHEELFIX_CHECK_RULES_OLD_INTERFACE_H
#define WHEELFIX_CHECK_RULES_OLD_INTERFACE_H

#include "patcher/check/reporting.h"

void inspect_interfaces(struct check *check);

#endif
