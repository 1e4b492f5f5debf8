/* The commands of pip, uv, conda and the system's package managers. A distribution is changed with
 * the program that installed it. Results live in the arena. */
#ifndef WHEELFIX_ADVICE_INSTALLERS_H
#define WHEELFIX_ADVICE_INSTALLERS_H

#include "patcher/advice/command.h"
#include "patcher/catalog/system_packages.h"
#include "patcher/world/conda.h"
#include "patcher/world/world.h"

/* Set the arena, and zero the rest. */
struct installers {
    struct arena *arena;
    struct map conda_prefixes;
    struct id_map surveyed, sharers; /* targets, and their distributions that share a folder */
};

/* Whether it is a site folder of no environment, as `pip install --target` makes. */
bool target_is_bare_folder(const struct target *target);

/* "pip install" or uv's form of it, for the interpreter of `neighbour`. It takes PyPI's names. */
struct shell_command installer_pip(const struct world *world, const struct distribution *neighbour,
                                   struct arena *arena);

/* The same, but into the very folder of `neighbour` if that is a bare one. */
struct shell_command installer_pip_in_place(const struct world *world,
                                            const struct distribution *neighbour,
                                            struct arena *arena);

/* Whether that command would delete another distribution's libraries. `pip install --target`
 * replaces each top-level folder whole, even one such as nvidia/ that several share. */
bool installer_would_clobber(struct installers *installers,
                             const struct distribution *distribution);

/* NULL if conda did not install it. */
const struct conda_package *installer_conda_package(struct installers *installers,
                                                    const struct distribution *distribution);

/* "conda install", or the form of the program that manages the target's prefix. */
struct shell_command installer_conda(struct installers *installers, const struct target *target);

/* Appends what installs these packages. MANAGER_CONDA installs into the target's prefix. */
void installer_add_system_commands(struct installers *installers, const struct world *world,
                                   const struct target *target, enum package_manager manager,
                                   const struct strings *names, struct shell_commands *commands);

#endif
