/* Findings for people: those with one cause and one fix are told together. */
#ifndef WHEELFIX_REPORT_FINDINGS_TEXT_H
#define WHEELFIX_REPORT_FINDINGS_TEXT_H

#include "patcher/finding/finding.h"
#include "patcher/report/printer.h"

/* Prints the sorted findings that are not fixed. What fails the run is always told in full. The
 * rest are too while all of it fits in `lines`, then shrink to a line each, then are left out.
 * Returns whether anything was shortened. */
bool findings_print_open(const struct printer *printer, const struct findings *findings,
                         size_t lines);

/* One row for each cause that was fixed. */
void findings_print_fixed(const struct printer *printer, const struct findings *findings,
                          const char *label);

#endif
