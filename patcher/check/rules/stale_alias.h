/* Aliases of an earlier repair that no longer fit, usually because their library was upgraded. Such
 * an alias is worse than none, since it ends the loader's search. */
#ifndef WHEELFIX_CHECK_RULES_STALE_ALIAS_H
#define WHEELFIX_CHECK_RULES_STALE_ALIAS_H

#include "patcher/check/reporting.h"

/* These return whether they found the fault. */
bool inspect_dead_alias(
    const struct rule_context *at); /* the requester may be an alias to nothing */
bool inspect_alias_versions(
    const struct rule_context *at); /* the library may be an outdated alias */

#endif
