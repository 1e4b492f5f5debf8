/* Loading, on paper, everything that a user could start from.
 *
 * A file is first tried alone. Only if that fails is the Python source read, to try it again in its
 * context: at the point of its package's import where it would really be opened. */
#ifndef WHEELFIX_IMPORT_ROOTS_H
#define WHEELFIX_IMPORT_ROOTS_H

#include "patcher/import/root.h"

/* Starts from each file that the world judges and that its machine could load. The roots must stay
 * at their address. */
void roots_run(struct roots *roots, struct model *model, struct arena *arena);

struct tally *roots_tally(struct roots *roots, const struct distribution *distribution);

/* The same, once each of its libraries has had a try of its own. */
const struct tally *roots_tally_libraries(struct roots *roots,
                                          const struct distribution *distribution);

bool roots_module_reaches(const struct roots *roots, const struct file *file);

#endif
