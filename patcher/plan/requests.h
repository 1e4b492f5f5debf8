/* The edits that the user asks for by option, whatever the diagnosis says. */
#ifndef WHEELFIX_PLAN_REQUESTS_H
#define WHEELFIX_PLAN_REQUESTS_H

#include "patcher/diagnosis/diagnosis.h"

/* Applies --drop-path, --path-tag, --add-path, --alias and --clear-execstack to the scene, and
 * returns whether it changed. An --add-path or --alias that fits nothing goes into `findings`. */
bool requests_apply(struct loader *loader, const struct rules *rules, struct findings *findings);

#endif
