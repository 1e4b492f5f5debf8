/* The `Key: value` lines of METADATA and WHEEL, cut as Python's email parser cuts them. */
#ifndef WHEELFIX_WHEEL_HEADER_H
#define WHEELFIX_WHEEL_HEADER_H

#include "patcher/base/slice.h"

enum header_kind { HEADER_FIELD, HEADER_BLANK, HEADER_OTHER };

struct header_line {
    enum header_kind kind;
    size_t start, end; /* with its folded lines and its line ending */
    struct slice key;
    struct slice value; /* all that follows the colon, up to the last line ending */
};

/* Reads the line after `line`, or the first if `line` is zeroed. Skips a BOM. False at the end. */
bool header_next(struct slice text, struct header_line *line);

/* Whether the line is a field with this key, in any letter case. */
bool header_is(const struct header_line *line, const char *key);

#endif
