/* The report for people. */
#ifndef WHEELFIX_REPORT_TEXT_REPORT_H
#define WHEELFIX_REPORT_TEXT_REPORT_H

#include "patcher/report/outcome.h"
#include "patcher/report/printer.h"

/* The site folders that one argument stands for are told as one. */
void report_as_text(const struct printer *printer, const struct outcomes *outcomes,
                    enum command command, bool dry_run);

#endif
