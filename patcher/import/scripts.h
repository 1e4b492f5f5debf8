/* The Python files of a model, each read once. */
#ifndef WHEELFIX_IMPORT_SCRIPTS_H
#define WHEELFIX_IMPORT_SCRIPTS_H

#include "patcher/python/source.h"
#include "patcher/resolve/model.h"

struct script {
    bool exists;
    bool is_unread; /* it is there, but is past the limit or could not be opened */
    struct python_source source;
    struct map loading_functions; /* they are taken to be called, imports and all */
};

const struct script *script_at(struct model *model, const char *path);

/* Whether there is a Python file at this path with ".py" added. */
bool imports_have_source(struct model *model, const char *path);

/* The paths of the scripts that were asked for so far, and could not be read. */
struct strings scripts_unread(struct model *model);

/* The paths of those of the distribution's scripts that may load a library. */
struct strings scripts_that_load(struct model *model, const struct distribution *distribution);

#endif
