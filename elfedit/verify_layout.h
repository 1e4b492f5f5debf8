/* The part of object_edit_verify that looks at where things are. */
#ifndef WHEELFIX_ELFEDIT_VERIFY_LAYOUT_H
#define WHEELFIX_ELFEDIT_VERIFY_LAYOUT_H

#include "elfedit/edit.h"
#include "elfedit/image.h"

/* Fails unless `new`, which is `old` with `patch`, maps the same code and data at the same
 * addresses, and every table that moved is whole where its headers now say it is. */
bool layout_verify(struct image *old, struct image *new, const struct object_edit *edit,
                   const struct patch *patch, struct error *err);

#endif
