/* Which distributions of a world require which, with markers evaluated for that world. A marker
 * that the world cannot decide, such as the Python version of an abi3 wheel, may hold. */
#ifndef WHEELFIX_WORLD_REQUIREMENTS_H
#define WHEELFIX_WORLD_REQUIREMENTS_H

#include "patcher/world/world.h"

/* Set the first two, and zero the rest. Answers are worked out once, and live in the arena. */
struct requirements {
    const struct world *world;
    struct arena *arena;
    struct id_map closures;
};

/* `distribution` itself, then those that it requires at any depth, leaving out unasked extras. */
const struct distributions *requirements_closure(struct requirements *requirements,
                                                 const struct distribution *distribution);

/* Whether `other` is in that closure. */
bool requirements_reach(struct requirements *requirements, const struct distribution *distribution,
                        const struct distribution *other);

/* Whether a line of the distribution's metadata may hold here, with some extra or with none. */
bool requirements_may_apply(struct requirements *requirements,
                            const struct distribution *distribution,
                            const struct requirement *line);

/* The first line in the closure that asks for `name`, perhaps under an extra, or NULL. One that
 * limits the version comes before one that does not. */
const struct requirement *requirements_declaration(struct requirements *requirements,
                                                   const struct distribution *distribution,
                                                   const char *name);

/* The names that the closure certainly requires and that nothing in the world has. */
const struct strings *requirements_unmet(struct requirements *requirements,
                                         const struct distribution *distribution);

#endif
