/* Choosing between two libraries of one name. */
#ifndef WHEELFIX_BUNDLE_CHOICE_H
#define WHEELFIX_BUNDLE_CHOICE_H

#include "patcher/resolve/model.h"

/* `first`, unless it is NULL or lacks a symbol that `user` needs and `second` has. */
const struct file *choice_by_symbols(struct model *model, const struct file *user,
                                     const struct file *first, const struct file *second);

/* The wheel's own file called `name`, if it is meant in place of `library` of this machine: it is
 * the same build, as an installed library is the one in the build folder, or Python loads it by its
 * path. Else NULL. */
const struct file *choice_of_own(struct model *model, const struct file *library, const char *name);

/* Whether the two have one build ID, or else the same bytes. */
bool files_are_one_build(const struct file *a, const struct file *b);

#endif
