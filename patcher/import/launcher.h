/* Loading one file as its user would: a program is run, and a library is opened by path from its
 * environment's interpreter. Libraries for one interpreter share its process. */
#ifndef WHEELFIX_IMPORT_LAUNCHER_H
#define WHEELFIX_IMPORT_LAUNCHER_H

#include "patcher/import/load_result.h"

/* Set the first two, and zero the rest. It serves only while the view stays as it is. */
struct launcher {
    struct model *model;
    struct arena *arena;
    struct id_map processes;
};

/* Only the search, with the dlopen calls. The process is left as it was. */
void launcher_load(struct launcher *launcher, const struct file *root, struct load *load);

/* The same, carried through to the end. */
void launcher_try(struct launcher *launcher, const struct file *root, struct load_result *result);

/* A new process of the interpreter that would open the library, for the caller to fill. */
struct process *launcher_start(struct launcher *launcher, const struct file *library);

/* The shared one. It must be rolled back after use. */
struct process *launcher_process(struct launcher *launcher, const struct file *library);

#endif
