/* The command line. */
#ifndef WHEELFIX_CLI_OPTIONS_H
#define WHEELFIX_CLI_OPTIONS_H

#include "patcher/report/printer.h"
#include "patcher/run.h"

enum colour_choice { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER };

struct options {
    struct request request;
    bool command_was_named;
    const char *default_target; /* in words, if none was named; or NULL */
    struct strings retyped;     /* the words that a suggested repair should repeat */
    bool json, help, version;
    unsigned jobs; /* 0 where not given */
    enum verbosity verbosity;
    enum colour_choice colour;
};

/* A failure is a usage error. The result points into `argv` and the arena. */
bool options_parse(struct options *options, int argc, char **argv, struct arena *arena,
                   struct error *err);

/* The command that `word` looks like a slip for, or NULL. */
const char *options_guess_command(const char *word);

#endif
