/* Looking for the faults of header_flaw.h. */
#ifndef WHEELFIX_ELFEDIT_FLAW_SEARCH_H
#define WHEELFIX_ELFEDIT_FLAW_SEARCH_H

#include "elfedit/header_flaw.h"
#include "elfedit/versions.h"

/* One of the flaws of an open image, or FLAW_NONE. */
enum header_flaw header_flaw_find(const struct image *image, const struct versions *versions);

#endif
