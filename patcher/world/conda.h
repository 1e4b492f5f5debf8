/* What a conda prefix records about itself in conda-meta. Reading all of it costs megabytes, so
 * only the parts that are asked for are parsed. Results live in the arena. */
#ifndef WHEELFIX_WORLD_CONDA_H
#define WHEELFIX_WORLD_CONDA_H

#include "patcher/base/map.h"
#include "patcher/world/target.h"

/* Its name need not be that of the distribution inside it: pytorch holds torch. */
struct conda_package {
    const char *name, *version, *build;
};

struct conda_prefix {
    const char *program; /* that last changed it: conda, mamba or micromamba */
    struct map packages; /* by the name of a .dist-info or .egg-info that they hold */
};

bool target_is_in_conda(const struct target *target, struct arena *arena);

void conda_prefix_read(struct conda_prefix *conda, const char *prefix, struct arena *arena);

/* NULL if conda did not install it. */
const struct conda_package *conda_package_of(const struct conda_prefix *conda,
                                             const struct distribution *distribution);

/* The libraries and modules, named from the site folder, that the conda package of the same name
 * and release as the distribution has put there. It reads only that package's record. */
struct strings conda_libraries_of(const struct distribution *distribution, struct arena *arena);

/* A package, with the libraries and modules that it lists, named from the prefix. */
struct conda_record {
    const struct conda_package *package;
    struct strings libraries, depends;
};

struct conda_records {
    LIST_OF(struct conda_record);
};

/* Leaves out a package whose Python metadata is gone: pip has replaced or removed it. */
struct conda_records conda_records_read(const char *prefix, struct arena *arena);

#endif
