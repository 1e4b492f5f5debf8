/* The roots that real imports have opened. Each is also loaded on paper, at its place in the real
 * order, so that the model can say why it failed. */
#ifndef WHEELFIX_IMPORT_OBSERVED_ROOTS_H
#define WHEELFIX_IMPORT_OBSERVED_ROOTS_H

#include "patcher/import/root.h"

struct root_list {
    LIST_OF(struct root *);
};

/* A root for each file of the targets that an import has loaded, and one for each import in which a
 * file has failed. */
struct root_list observed_roots(struct roots *roots);

/* The file that a load names by its path, or NULL. */
const struct file *observed_file(struct model *model, const struct observed_load *load);

/* Whether the file belongs to the package that a user means by importing this name. */
bool file_is_of_import(const struct file *file, const char *name);

#endif
