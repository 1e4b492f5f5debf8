/* Imports that each work alone, and fail together. */
#ifndef WHEELFIX_CHECK_RULES_IMPORT_CONFLICT_H
#define WHEELFIX_CHECK_RULES_IMPORT_CONFLICT_H

#include "patcher/check/reporting.h"

void inspect_import_order(struct check *check);

/* A package that the catalog says breaks the Qt of another. */
void inspect_displaced_qt(struct check *check);

#endif
