/* Names from input are bytes. These make them safe to show. */
#ifndef WHEELFIX_BASE_ESCAPE_H
#define WHEELFIX_BASE_ESCAPE_H

#include "patcher/base/buffer.h"

/* Writes control characters, and bytes that are not UTF-8, as \xNN. */
void escape_for_terminal(struct buffer *out, const char *text);

/* Writes bytes that are not UTF-8 as U+FFFD. */
void escape_to_utf8(struct buffer *out, const char *text);

#endif
