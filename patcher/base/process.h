/* Running another program to its end, and keeping what it prints. */
#ifndef WHEELFIX_BASE_PROCESS_H
#define WHEELFIX_BASE_PROCESS_H

#include "patcher/base/buffer.h"

struct program {
    const char *const *arguments; /* ends with NULL; the first is sought in PATH */
    /* NAME=VALUE, added to our environment or replacing what it has. Ends with NULL, or is NULL. */
    const char *const *variables;
    bool capture_errors; /* standard error joins the output, and is otherwise ours */
    size_t output_limit; /* how many of the last bytes are kept */
};

struct program_result {
    struct buffer output; /* the caller releases it */
    int status;           /* the exit status, or the signal's number */
    bool signalled;
};

/* Standard input is /dev/null. What the program leaves running in the background is not waited for.
 * Fails only if it could not be run, and leaves it to the caller to name it.
 *
 * A caller that has to clean up may block SIGINT, SIGTERM and SIGHUP around the call. One that
 * arrives is then sent on to the program, and stays pending here. */
bool process_run(const struct program *program, struct program_result *result, struct error *err);

#endif
