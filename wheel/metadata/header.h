/* The `Key: value` lines of METADATA and WHEEL, cut as Python's email parser cuts them. */
#ifndef WHEELFIX_WHEEL_METADATA_HEADER_H
#define WHEELFIX_WHEEL_METADATA_HEADER_H

#include "patcher/base/buffer.h"

enum header_kind { HEADER_FIELD, HEADER_BLANK, HEADER_OTHER };

struct header_line {
    enum header_kind kind;
    size_t start, end; /* with its folded lines and its line ending */
    /* Of a field. The value is all between the colon and the last line's ending. */
    struct slice key, value, ending;
};

/* Reads the line after `line`, or the first if `line` is zeroed. Skips a BOM. False at the end. */
bool header_next(struct slice text, struct header_line *line);

/* Whether the line is a field with this key, in any letter case. */
bool header_is(const struct header_line *line, const char *key);

/* What installers insist on. */
struct header_format {
    const char *required[4]; /* ends with NULL */
    bool exact_keys;         /* uv finds a required key in this letter case only */
    bool exact_values;       /* uv takes spaces after a required value as part of it */
};

extern const struct header_format metadata_format, wheel_file_format;

/* Where the fields end and free text starts. That is at the first line of another kind, unless
 * blank lines come before a required field: those cannot have been meant to end the fields. */
size_t header_fields_end(struct slice text, const struct header_format *format);

/* Why `text` has not one field, as a clause such as "it is empty", or NULL if it has. */
const char *header_fault(struct slice text, const struct header_format *format);

/* Appends `text` without what makes an installer miss or misread a required field: a BOM, blank
 * lines among the fields, and an inexact key or value. Text that installs is copied as it is. */
void header_tidy(struct slice text, const struct header_format *format, struct buffer *out);

#endif
