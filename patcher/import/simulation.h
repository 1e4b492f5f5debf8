/* Playing an import on paper: each of its openings in turn, in one process. */
#ifndef WHEELFIX_IMPORT_SIMULATION_H
#define WHEELFIX_IMPORT_SIMULATION_H

#include "patcher/import/graph.h"
#include "patcher/import/launcher.h"

/* A file, opened when the import gets to it, or after the import if it never does. */
struct context {
    struct load_result result;
    const struct import_sequence *sequence;
    const struct simulation *simulation;
    size_t position; /* how many of the openings came before */
};

/* Set the launcher, and zero the rest. It serves as long as the launcher. */
struct simulations {
    struct launcher *launcher;
    struct id_map by_sequence;
};

/* NULL if the sequence opens nothing. */
const struct context *simulation_context(struct simulations *simulations,
                                         const struct import_sequence *sequence,
                                         const struct file *file);

/* How a library came to be in the process before the context's file. */
enum arrival {
    ARRIVAL_NONE,
    ARRIVAL_TRIED_BY_PATH, /* the source loads it by its path, and that fails */
    ARRIVAL_BY_PATH,
    ARRIVAL_WITH_MODULE, /* an imported module needs it */
};

enum arrival simulation_arrival(const struct context *context, const char *name);

/* The same, once the whole import is over. */
enum arrival simulation_final_arrival(const struct context *context, const char *name);

/* The files that were in the process before the context's. */
struct files simulation_earlier_files(const struct context *context);

#endif
