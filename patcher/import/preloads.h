/* Why a name that leads nowhere when a root is loaded alone may still not fail its user. */
#ifndef WHEELFIX_IMPORT_PRELOADS_H
#define WHEELFIX_IMPORT_PRELOADS_H

#include "patcher/import/root.h"

enum preload {
    PRELOAD_NONE,
    PRELOAD_POSSIBLE,  /* Python code may load the library first */
    PRELOAD_BY_MODULE, /* a module that is imported first needs it */
};

enum preload preload_of(struct roots *roots, const struct root *root,
                        const struct dependency *dependency);

/* Whether an import could open the file. */
bool file_has_import_context(struct model *model, const struct file *file);

/* The dependency of `load` that the same file has on the same name, or NULL. */
const struct dependency *load_find_same(const struct load *load,
                                        const struct dependency *dependency);

#endif
