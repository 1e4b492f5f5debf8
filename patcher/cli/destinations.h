/* Where each repaired wheel goes. All are settled before any is written. */
#ifndef WHEELFIX_CLI_DESTINATIONS_H
#define WHEELFIX_CLI_DESTINATIONS_H

#include "patcher/cli/options.h"

/* Opens each wheel among the outcomes and sets its `output`. A failure is a usage error: two wheels
 * would share a name, a build tag would go down, or an input would be overwritten without having
 * been asked for. */
bool destinations_assign(struct outcomes *outcomes, const struct targets *targets,
                         const struct options *options, struct arena *arena, struct error *err);

/* The arguments with which a repair of the same targets would be accepted. */
const char *destinations_repair_arguments(const struct outcomes *outcomes,
                                          const struct options *options, struct arena *arena);

#endif
