/* Which build of an extension module an interpreter would import. */
#ifndef WHEELFIX_IMPORT_MODULES_H
#define WHEELFIX_IMPORT_MODULES_H

#include "patcher/python/module_name.h"
#include "patcher/resolve/model.h"

/* Why a file with a module's name would not be imported. */
enum misfit { MISFIT_NONE, MISFIT_PYTHON, MISFIT_SYSTEM, MISFIT_C_LIBRARY, MISFIT_MACHINE };

/* By the name alone, for a file of the target. MISFIT_NONE where the interpreter is unknown. */
enum misfit module_name_misfit(struct model *model, const struct target *target,
                               const struct module_name *spelt);

/* By its name, and by the C library that it needs. */
enum misfit module_misfit(struct model *model, const struct file *file);
bool module_is_picked(struct model *model, const struct file *file);

/* The module that Python would import for a path without suffix, or NULL. */
const struct file *module_picked_at(struct model *model, const char *path);

/* The Python that the target is for, such as "python3.11". NULL if that is unknown, or one of
 * several. */
const char *module_python_of(const struct model *model, const struct target *target);

#endif
