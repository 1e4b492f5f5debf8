/* Adding forwarding libraries to the scene, and where they go. */
#ifndef WHEELFIX_PLAN_ALIASES_H
#define WHEELFIX_PLAN_ALIASES_H

#include "patcher/diagnosis/rules.h"
#include "patcher/diagnosis/supply.h"

/* The alias `name` in the folder of the supply's library, added unless it is there. NULL if
 * something else has that name. */
struct object *alias_add_beside(struct scene *scene, const char *name, const struct supply *supply);

/* The alias that `file` should be led to, added unless it is there. It is beside the library if the
 * name has a version and one distribution owns both, and otherwise in a folder of its own. */
struct object *alias_add_for(struct loader *loader, const struct rules *rules, struct object *file,
                             const char *name, const struct supply *supply);

#endif
