/* What a Python file does when it is imported, read from its text. Nothing is run, and no text is
 * an error: what cannot be understood yields nothing.
 *
 * The reading sees one file. A package may name a library in one file and load it in another, and
 * a function that this file never calls may be called by whoever imports it. */
#ifndef WHEELFIX_PYTHON_SOURCE_H
#define WHEELFIX_PYTHON_SOURCE_H

#include "patcher/base/list.h"
#include "patcher/base/slice.h"
#include "patcher/catalog/loading_calls.h"
#include "patcher/python/step.h"

/* The steps are in the order in which they would run, and the deferred ones come last. A function's
 * steps stand at its first call, and again at a later call only if that one is less guarded or less
 * conditional. Left out, with their literals, are the branches for type checkers, for `__main__`
 * and for systems other than Linux. */
struct python_source {
    LIST_OF(struct source_step);
    /* The strings that could be a library's file name or its start: the last part of a path, up to
     * the first field or wildcard, without spaces, and of 2 to 100 characters. No docstrings. */
    struct strings literals;
    /* Those that lead to the arguments of a load without and with RTLD_GLOBAL: directly, or through
     * the variables, parameters and results of this file. */
    struct strings local_literals, global_literals;
};

/* The result lives in the arena, and does not point into `text`. */
void python_source_read(struct python_source *source, struct slice text,
                        const struct loading_calls *calls, struct arena *arena);

#endif
