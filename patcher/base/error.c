#include "patcher/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void format_with_cause(struct error *err, const char *cause, const char *format,
                              va_list arguments) PRINTF_LIKE(3, 0);

/* The cause matters more than the end of a long name, so it always gets its room. A cause that is
 * itself too long loses its middle, because it may end in a cause of its own. */
static void format_with_cause(struct error *err, const char *cause, const char *format,
                              va_list arguments)
{
    struct error result;
    enum { CAUSE_HALF = sizeof result.message * 3 / 8 };
    char ending[CAUSE_HALF * 2 + sizeof ": ..."] = "";
    size_t length = strlen(cause);
    if (length > (size_t)CAUSE_HALF * 2)
        snprintf(ending, sizeof ending, ": %.*s...%.*s", CAUSE_HALF, cause, CAUSE_HALF,
                 cause + length - CAUSE_HALF);
    else if (length)
        snprintf(ending, sizeof ending, ": %s", cause);
    vsnprintf(result.message, sizeof result.message - strlen(ending), format, arguments);
    memcpy(result.message + strlen(result.message), ending, strlen(ending) + 1);
    *err = result;
}

void error_format(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_with_cause(err, "", format, arguments);
    va_end(arguments);
}

void error_format_errno(struct error *err, const char *format, ...)
{
    char cause[128];
    snprintf(cause, sizeof cause, "%m"); /* strerror_r has one type in glibc and another in musl */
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
