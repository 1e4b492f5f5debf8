/* Why something could not be done, as one sentence for the user. */
#ifndef WHEELFIX_BASE_ERROR_H
#define WHEELFIX_BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

struct error {
    char message[2048];
};

/* These write into `err`. Call them through the macros below. */
void error_format(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Lets the macros be `false` in a way that both the compiler and the analyser can see. */
static inline bool error_failed(void)
{
    return false;
}

/* Each is false, so that a failure reads `return error_set(err, ...)`.
 *   error_set        replaces the message
 *   error_set_errno  the same, followed by ": " and the text of errno
 *   error_prefix     puts the text and ": " in front of the message that is there */
#define error_set(...) (error_format(__VA_ARGS__), error_failed())
#define error_set_errno(...) (error_format_errno(__VA_ARGS__), error_failed())
#define error_prefix(...) (error_format_prefix(__VA_ARGS__), error_failed())

#endif
