/* The part of object_edit_verify that looks at what things are called. */
#ifndef WHEELFIX_ELFEDIT_VERIFY_NAMES_H
#define WHEELFIX_ELFEDIT_VERIFY_NAMES_H

#include "elfedit/edit.h"
#include "elfedit/image.h"

/* Fails unless the symbols, their versions and the names in the dynamic entries are those of `old`,
 * but for what `edit` asks. The search path is left to the caller. */
bool names_verify(struct image *old, struct image *new, const struct object_edit *edit,
                  struct error *err);

#endif
