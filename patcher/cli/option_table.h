/* Every option there is, with the commands that take it and its line of help. */
#ifndef WHEELFIX_CLI_OPTION_TABLE_H
#define WHEELFIX_CLI_OPTION_TABLE_H

#include <stdio.h>

#include "patcher/report/outcome.h"

enum {
    REPAIR = 1 << COMMAND_REPAIR,
    CHECK = 1 << COMMAND_CHECK,
    UNDO = 1 << COMMAND_UNDO,
    EVERY = REPAIR | CHECK | UNDO,
};

/* An option with a short form is known by that letter. */
enum {
    OPTION_WITH = 256,
    OPTION_PYTHON,
    OPTION_PYTHON_VERSION,
    OPTION_GPU,
    OPTION_DRIVER,
    OPTION_EXCLUDE,
    OPTION_IGNORE,
    OPTION_ALIAS,
    OPTION_ADD_PATH,
    OPTION_DROP_PATH,
    OPTION_PATH_TAG,
    OPTION_KEEP_PURELIB,
    OPTION_CLEAR_EXECSTACK,
    OPTION_BUILD_TAG,
    OPTION_FORCE,
    OPTION_IMPORT,
    OPTION_IMPORT_ALL,
    OPTION_TIMEOUT,
    OPTION_TRACE,
    OPTION_TREE,
    OPTION_STRICT,
    OPTION_JSON,
    OPTION_COLOR,
    OPTION_ADD_REQUIREMENTS,
    OPTION_MERGE_COPIES,
    OPTION_BUNDLE,
    OPTION_PLAT,
    /* From here on they need --bundle, as -L and -z do. */
    OPTION_ONLY_PLAT,
    OPTION_NO_UPDATE_TAGS,
    OPTION_INCLUDE,
    OPTION_ADD_FILE,
    OPTION_LDPATHS,
    OPTION_STRIP,
    OPTION_IGNORE_ISA,
    OPTION_ALLOW_PURE,
};

struct option_spec {
    const char *name;
    int id;
    unsigned commands;
    const char *value; /* NULL for a switch */
    const char *help;
};

enum { MOST_OPTIONS = 64 };

extern const struct option_spec OPTIONS[];
extern const size_t OPTION_COUNT;

void options_print_help(FILE *stream);

#endif
