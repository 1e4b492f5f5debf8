/* Asking a Python interpreter about itself, for --python. */
#ifndef WHEELFIX_WORLD_INTERPRETER_H
#define WHEELFIX_WORLD_INTERPRETER_H

#include "patcher/base/list.h"

struct interpreter {
    const char *executable;
    const char *python_folder; /* such as "python3.11", "python3.13t" or "pypy3.9" */
    struct strings sites;      /* those that exist, and what PYTHONPATH has of the kind */
    bool supplies_wheels; /* set by the caller: the sites count even if only wheels are named */
};

/* `command` is looked up on PATH unless it has a slash. */
bool interpreter_ask(struct interpreter *interpreter, const char *command, struct arena *arena,
                     struct error *err);

#endif
