/* The libraries that a wheel's world takes on trust: those that the catalog says other wheels
 * install, and those that the platform tag guarantees. */
#ifndef WHEELFIX_RESOLVE_ASSUMED_LIBRARIES_H
#define WHEELFIX_RESOLVE_ASSUMED_LIBRARIES_H

#include "patcher/resolve/model.h"

/* Where wheels of the requester's major would put `name`, one file for each place. Empty in the
 * installed world. A distribution that is in the world promises nothing: its files speak for it. */
struct files assumed_libraries_of(struct model *model, const struct file *requester,
                                  const char *name);

/* Whether one of those that were met so far lies in the folder. */
bool assumed_libraries_fill_folder(struct model *model, const char *folder);

/* The system's `name` if the wheel's platform tag guarantees it, else NULL. */
const struct file *assumed_from_platform(struct model *model, const struct file *requester,
                                         const char *name);

#endif
