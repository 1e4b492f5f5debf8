/* Changing the names of the libraries that a file needs, and its own. */
#ifndef WHEELFIX_ELFEDIT_LIBRARY_NAMES_H
#define WHEELFIX_ELFEDIT_LIBRARY_NAMES_H

#include "elfedit/draft.h"
#include "elfedit/object_edit.h"

/* Enters the edit's `needed_changes` and `soname` in the draft. New names go to the end of
 * `.dynstr`, so the search path must have its place already. */
bool library_names_change(struct draft *draft, const struct object_edit *edit, struct error *err);

#endif
