/* Where each repaired wheel goes. All are settled before any is written, apart from
 * the new names that tags give. */
#ifndef WHEELFIX_APPLY_DESTINATIONS_H
#define WHEELFIX_APPLY_DESTINATIONS_H

#include "patcher/base/map.h"
#include "patcher/world/target.h"

#define DEFAULT_WHEEL_DIR "wheelhouse"

/* Set the first four, and zero the rest. */
struct destinations {
    const char *wheel_dir, *build_tag; /* NULL where not given */
    const struct targets *targets;     /* of the whole run */
    struct arena *arena;
    struct map inputs, outputs; /* from a path to its target */
    bool is_swept;
};

/* Opens the target if it is a wheel, and sets `*output`, which stays NULL for anything else and for
 * a wheel that cannot be read. A failure is a usage error: two wheels would share a name, a build
 * tag would go down, or a wheel would be overwritten without having been asked for. */
bool destinations_assign(struct destinations *destinations, struct target *target,
                         const char **output, struct error *err);

/* Removes what killed runs have left in the output folder. Only the first call does anything. */
void destinations_sweep(struct destinations *destinations);

/* Changes `*output` to the name that the wheel has with these platform tags. Fails as above. */
bool destinations_retag(struct destinations *destinations, const struct target *target,
                        const struct strings *platforms, const char **output, struct error *err);

/* Whether the target is a wheel that a repair without -w would write over. */
bool destination_is_own_by_default(const struct target *target, struct arena *arena);

#endif
