/* The report for programs. Its shape is a promise to users; docs/commands.md describes it. */
#ifndef WHEELFIX_REPORT_JSON_REPORT_H
#define WHEELFIX_REPORT_JSON_REPORT_H

#include <stdio.h>

#include "patcher/report/outcome.h"

/* One document, valid whatever bytes the names hold. A printed wheelfix command repeats
 * `arguments`. */
void report_as_json(FILE *stream, const struct outcomes *outcomes, const struct strings *arguments,
                    bool with_tree, bool dry_run);

#endif
