/* Running another program to its end, and keeping what it prints. */
#ifndef WHEELFIX_BASE_PROCESS_H
#define WHEELFIX_BASE_PROCESS_H

#include "patcher/base/program.h"

/* Standard input is /dev/null. What the program leaves running in the background is not waited for.
 * Fails only if it could not be run, and leaves it to the caller to name it.
 *
 * A caller that has to clean up may block SIGINT, SIGTERM and SIGHUP around the call. One that
 * arrives is then sent on to the program, and stays pending here. */
bool process_run(const struct program *program, struct program_result *result, struct error *err);

#endif
