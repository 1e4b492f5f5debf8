/* Loading, on paper, everything that a user could start from. Each such load is a root.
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
bool roots_module_reaches(const struct roots *roots, const struct file *file);

/* Why a dependency that fails when the root is loaded alone does not fail its user. */
enum excuse {
    EXCUSE_NONE,
    EXCUSE_BY_PATH,      /* the source loads the library first, though that can be skipped */
    EXCUSE_LOADED_FIRST, /* another module does */
};

enum excuse roots_excuse(struct roots *roots, const struct root *root,
                         const struct dependency *dependency);

/* The dependency of `load` that the same file has on the same name, or NULL. */
const struct dependency *load_find_same(const struct load *load,
                                        const struct dependency *dependency);

#endif
