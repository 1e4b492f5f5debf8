/* Sets of version specifiers (PEP 440), as text such as ">=8.9,<9". Each part between the commas is
 * a clause. "" and NULL allow every version, and a clause that cannot be read rules nothing out.
 * Pre-releases are allowed, as they are for a version that is already installed. */
#ifndef WHEELFIX_WHEEL_METADATA_SPECIFIER_H
#define WHEELFIX_WHEEL_METADATA_SPECIFIER_H

#include <stdbool.h>

#include "patcher/base/arena.h"

/* Whether `text` is one clause. Besides the standard's forms, this takes ">=1.*" for ">=1", which
 * many older releases declare. */
bool specifier_is_valid(const char *text);

/* Text that is no version meets only `===` clauses. */
bool specifiers_allow(const char *specifiers, const char *version);

/* Whether some version meets both. */
bool specifiers_overlap(const char *a, const char *b);

/* Both at once, without the clauses that the others imply: "==9.1.0.70" with "==9.*" gives
 * "==9.1.0.70". Of two clauses that mean the same, the first stays. */
const char *specifiers_join(struct arena *arena, const char *a, const char *b);

#endif
