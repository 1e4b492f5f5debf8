/* The part of a wheel's summary that says what was bundled, what was left out, and the tag. */
#ifndef WHEELFIX_REPORT_BUNDLE_TEXT_H
#define WHEELFIX_REPORT_BUNDLE_TEXT_H

#include "patcher/report/outcome.h"
#include "patcher/report/printer.h"

/* Prints nothing unless the outcome is one of --bundle. */
void bundle_print(const struct printer *printer, const struct outcome *outcome);

/* "812 bytes", "59.2 MB". */
const char *size_describe(uint64_t bytes, struct arena *arena);

#endif
