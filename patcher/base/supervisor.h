/* A process between wheelfix and a program that it runs. It lives in a session of its own, hears
 * of wheelfix's end from the kernel, and adopts whatever the program leaves behind. So it can end
 * all of that, even after wheelfix was killed. */
#ifndef WHEELFIX_BASE_SUPERVISOR_H
#define WHEELFIX_BASE_SUPERVISOR_H

#include <sys/types.h>

#include "patcher/base/program.h"

/* In memory that the two share. */
struct supervision {
    int start_error; /* an errno, if the program could not be run */
    int wait_status;
    bool timed_out;
    char crashed_in[PATH_MAX];
};

/* Forks the supervisor, which starts the program with `output` as its output. Returns its id, or
 * -1. The calling thread has to live until it has ended. Any signal that ends a process makes it
 * clear up. */
pid_t supervisor_start(const struct program *program, char **environment, int output,
                       struct supervision *shared);

#endif
