/* What importing a package opens, and in which order. It is read from Python source, by following
 * the import statements from the package's `__init__.py`. Nothing is run, and nothing is assumed.
 */
#ifndef WHEELFIX_IMPORT_GRAPH_H
#define WHEELFIX_IMPORT_GRAPH_H

#include "patcher/import/sequence.h"
#include "patcher/resolve/model.h"

/* The sequence for the outermost package around `path`, a file that `owner` has in the target. If
 * there is no such package, it is that of all the owner's top-level packages. Never NULL. */
const struct import_sequence *imports_of_top(struct model *model, const struct target *target,
                                             const struct distribution *owner, const char *path);

/* The one in which `file` would be opened: that of its outermost package if it gets there, and else
 * of all the packages around it. */
const struct import_sequence *imports_around(struct model *model, const struct file *file);

/* That of a Python file of the same distribution which opens `file`, or NULL. */
const struct import_sequence *imports_of_some_user(struct model *model, const struct file *file);

/* For a module's path without its suffix, or for a library's file name. */
enum likelihood imports_want(const struct import_sequence *sequence, const char *key);

/* As it is imported: "a.b" for a/b.py, a/b/__init__.py or a/b.abi3.so. NULL if it cannot be. */
const char *imports_name_of(struct model *model, const struct target *target, const char *path);

#endif
