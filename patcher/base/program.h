/* A program to run, and how it ended. */
#ifndef WHEELFIX_BASE_PROGRAM_H
#define WHEELFIX_BASE_PROGRAM_H

#include <limits.h>

#include "patcher/base/buffer.h"

struct program {
    const char *const *arguments; /* ends with NULL; the first is sought in PATH */
    /* NAME=VALUE, added to our environment or replacing what it has. Ends with NULL, or is NULL. */
    const char *const *variables;
    bool capture_errors; /* standard error joins the output, and is otherwise ours */
    size_t output_limit; /* how many of the last bytes are kept */
    /* A supervised program dies with all that it has started: at the timeout, and when wheelfix
     * ends in any way. The rest is for such a program only. */
    bool is_supervised;
    unsigned timeout;    /* in seconds; 0 for none */
    bool leaves_nothing; /* what it has started dies when it ends, too */
    bool locates_crash;  /* through ptrace, where that is allowed */
    const char *scratch; /* a folder of plain files, to be removed if wheelfix is killed; or NULL */
};

struct program_result {
    struct buffer output; /* the caller releases it */
    int status;           /* the exit status, or the signal's number */
    bool signalled, timed_out;
    char crashed_in[PATH_MAX]; /* the file whose code raised the signal, or "" */
};

#endif
