#include "patcher/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void format_with_cause(struct error *err, const char *cause, const char *format,
                              va_list arguments) PRINTF_LIKE(3, 0);

/* The cause matters more than the end of a long name, so it always gets its room. */
static void format_with_cause(struct error *err, const char *cause, const char *format,
                              va_list arguments)
{
    struct error result;
    size_t cause_length = cause ? strnlen(cause, sizeof result.message * 3 / 4) : 0;
    vsnprintf(result.message, sizeof result.message - cause_length - 2, format, arguments);
    if (cause) {
        size_t used = strlen(result.message);
        snprintf(result.message + used, sizeof result.message - used, ": %.*s", (int)cause_length,
                 cause);
    }
    *err = result;
}

void error_format(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_with_cause(err, NULL, format, arguments);
    va_end(arguments);
}

void error_format_errno(struct error *err, const char *format, ...)
{
    char text[128];
    const char *cause = strerror_r(errno, text, sizeof text);
    va_list arguments;
    va_start(arguments, format);
    format_with_cause(err, cause, format, arguments);
    va_end(arguments);
}

void error_format_prefix(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_with_cause(err, err->message, format, arguments);
    va_end(arguments);
}
