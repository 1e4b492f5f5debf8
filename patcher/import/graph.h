/* What importing a package opens, and in which order. It is read from Python source, by following
 * the import statements from the package's `__init__.py`. Nothing is run, and nothing is assumed.
 */
#ifndef WHEELFIX_IMPORT_GRAPH_H
#define WHEELFIX_IMPORT_GRAPH_H

#include "patcher/resolve/model.h"

/* How sure it is that the import fails if a step does. */
enum necessity {
    NECESSITY_UNKNOWN,  /* the import does not get there */
    NECESSITY_OPTIONAL, /* the failure is caught, or the step is in a function that may not run */
    NECESSITY_LIKELY,   /* it is under a condition */
    NECESSITY_CERTAIN,
};

/* An extension module that is imported, or a library that the source loads by its path. */
struct import_step {
    const struct file *file;
    bool by_path, is_global;
    enum necessity necessity;
};

/* A module that is tried again stands in the list once for each turn. */
struct import_sequence {
    LIST_OF(struct import_step *);
    struct id_map by_file;
    struct map wanted; /* from a module's path without suffix, or a loaded name, to its necessity */
    struct id_map has_certain_opening, has_loading_call; /* by distribution */
    struct map literals; /* of the scripts of packages that have a loading call */
    struct id_map
        untraceable; /* by distribution: it loads something globally, and no name tells what */
};

/* The sequence for the outermost package around `path`, a file that `owner` has in the target. If
 * there is no such package, it is that of all the owner's top-level packages. Never NULL. */
const struct import_sequence *imports_of_top(struct model *model, const struct target *target,
                                             const struct distribution *owner, const char *path);

/* How much the import of its top-level package needs the file. If all of a distribution's native
 * code is imported under some condition, that condition is taken to hold. */
enum necessity imports_necessity(struct model *model, const struct file *file);

/* The one in which `file` would be opened: that of its outermost package if it gets there, and else
 * of all the packages around it. */
const struct import_sequence *imports_around(struct model *model, const struct file *file);

/* That of a Python file of the same distribution which opens `file`, or NULL. */
const struct import_sequence *imports_of_some_user(struct model *model, const struct file *file);

const struct import_step *imports_find(const struct import_sequence *sequence,
                                       const struct file *file);

/* For a module's path without its suffix, or for a library's file name. */
enum necessity imports_want(const struct import_sequence *sequence, const char *key);

/* Whether there is a Python file at this path with ".py" added. */
bool imports_have_source(struct model *model, const char *path);

#endif
