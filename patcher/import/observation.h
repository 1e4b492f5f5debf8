/* Real imports: the environment's interpreter runs them in a child, under observer.py, and glibc's
 * loader logs what it does meanwhile. This is the only code that runs an inspected package. */
#ifndef WHEELFIX_IMPORT_OBSERVATION_H
#define WHEELFIX_IMPORT_OBSERVATION_H

#include "patcher/base/map.h"
#include "patcher/base/workers.h"
#include "patcher/ldso/trace.h"
#include "patcher/world/target.h"

enum { DEFAULT_IMPORT_TIMEOUT = 120 };

enum import_status { IMPORT_OK, IMPORT_FAILED, IMPORT_TIMED_OUT };

struct observed_import {
    const char *name;
    enum import_status status;
    const char *message; /* why it failed: the exception, or how the process ended; or NULL */
    bool has_exception;
    const char *absent_module; /* that a ModuleNotFoundError behind the failure names, or NULL */
    struct strings scripts;    /* those that the exception came through, innermost last */
};

/* One load of native code that Python asked for. */
struct observed_load {
    enum { OBSERVED_MODULE, OBSERVED_LIBRARY, OBSERVED_FIND } kind;
    const char *name;   /* a path, a bare name, or what find_library was given */
    const char *script; /* that asked for it */
    bool is_global, is_lazy;
    /* The loader can refuse a file, or its code can raise an exception or never return. */
    enum { LOAD_UNFINISHED, LOAD_WORKED, LOAD_REFUSED, LOAD_RAISED } end;
    const char *message;    /* of the exception, or NULL */
    bool is_behind_failure; /* that exception is the import's, or led to it */
    size_t turn;            /* which of the imports it belongs to */
};

/* One process. Set the first five, and zero the rest. */
struct observation {
    const char *python;
    struct strings names;        /* dotted identifiers, to be imported in this order */
    struct strings folders;      /* for the front of sys.path */
    unsigned timeout;            /* in seconds, for each name */
    const struct target *target; /* that the report is about */

    struct {
        LIST_OF(struct observed_import);
    } imports; /* up to the first that fails */
    struct {
        LIST_OF(struct observed_load);
    } loads;
    struct map sought; /* the names of all the modules that were looked for */
    const char *last_sought;
    struct trace trace;
};

struct observations {
    LIST_OF(struct observation *);
    bool is_all_that_counts; /* nothing is judged but what they loaded */
};

/* Runs them side by side. An import that fails is no error; an interpreter that cannot be run is.
 */
bool observations_run(const struct observations *observations, const struct workers *workers,
                      struct arena *arena, struct error *err);

/* The import that failed, or NULL. */
const struct observed_import *observation_failure(const struct observation *observation);

bool import_name_is_valid(const char *name);

bool observations_have_failure(const struct observations *observations);

/* The innermost load whose exception the import has failed with, or NULL. */
const struct observed_load *observation_last_failed_load(const struct observation *observation);

#endif
