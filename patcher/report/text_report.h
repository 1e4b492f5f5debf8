/* The report for people. */
#ifndef WHEELFIX_REPORT_TEXT_REPORT_H
#define WHEELFIX_REPORT_TEXT_REPORT_H

#include "patcher/report/outcome.h"
#include "patcher/report/printer.h"

enum command { COMMAND_REPAIR, COMMAND_CHECK, COMMAND_UNDO };

/* Prints one target. `installed_count` is how many installed targets share the screen. */
void report_as_text(const struct printer *printer, const struct outcome *outcome,
                    enum command command, bool dry_run, size_t installed_count);

#endif
