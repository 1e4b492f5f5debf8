/* Lines for people. Whatever passes through here is escaped, so names from input stay text. */
#ifndef WHEELFIX_REPORT_PRINTER_H
#define WHEELFIX_REPORT_PRINTER_H

#include <stdio.h>

#include "patcher/base/list.h"

enum verbosity { VERBOSITY_QUIET = -1, VERBOSITY_NORMAL, VERBOSITY_FULL };

enum tint { TINT_NONE, TINT_ERROR, TINT_WARNING, TINT_NOTE, TINT_GOOD, TINT_STRONG };

struct printer {
    FILE *stream;
    bool colour;
    enum verbosity verbosity;
    bool strict;                     /* warnings fail, so even a quiet report has them */
    const struct strings *arguments; /* that a printed wheelfix command has to repeat */
    struct arena *arena;
    bool imports_only; /* nothing was judged but what --import loaded */
};

void print_text(const struct printer *printer, enum tint tint, const char *text);
void print_end(const struct printer *printer);

/* An indented line with `label` in a column of its own. */
void print_row(const struct printer *printer, const char *label, const char *text);

/* "a, b and 3 more", with at most `most` items unless the report is verbose. */
const char *printer_list(const struct printer *printer, const struct strings *items, size_t most);

/* "1 file", "2 files". */
const char *printer_count(const struct printer *printer, size_t count, const char *noun);

/* "wheelfix: MESSAGE" on standard error. */
void print_failure(const char *message);

#endif
