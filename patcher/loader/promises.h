/* The libraries that an imagined scene takes on trust: those that the catalog says other wheels
 * install, and those that the platform tag guarantees. */
#ifndef WHEELFIX_LOADER_PROMISES_H
#define WHEELFIX_LOADER_PROMISES_H

#include "patcher/loader/loader.h"

/* Where wheels of the requester's CUDA major would put `name`, one object for each place. Empty on
 * the host. A distribution that is in the scene promises nothing: its files speak for it. */
struct objects promises_of(struct loader *loader, struct object *requester, const char *name);

/* The system's `name` if the wheel's platform tag guarantees it, else NULL. */
struct object *promise_of_platform(struct loader *loader, const struct object *requester,
                                   const char *name);

/* Whether the package, or one related to it, asks for the distribution, perhaps under an extra. */
bool package_declares(struct scene *scene, struct package *package, const char *distribution);

#endif
