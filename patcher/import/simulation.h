/* An import on paper: each of its steps in turn, in one process. */
#ifndef WHEELFIX_IMPORT_SIMULATION_H
#define WHEELFIX_IMPORT_SIMULATION_H

#include "patcher/import/launcher.h"
#include "patcher/import/sequence.h"

/* A file, opened when the import gets to it, or after the import if it never does. */
struct context {
    struct load_result result;
    const struct import_sequence *sequence;
    const struct simulation *simulation;
    size_t position; /* how many of the steps came before */
};

/* Set the launcher, and zero the rest. It serves as long as the launcher. */
struct simulations {
    struct launcher *launcher;
    struct id_map by_sequence;
};

const struct context *simulation_context(struct simulations *simulations,
                                         const struct import_sequence *sequence,
                                         const struct file *file);

/* What has brought a library into the process. */
enum preloader {
    PRELOADED_BY_NOTHING,
    PRELOAD_FAILED, /* Python code loads it by its path, and that fails */
    PRELOADED_BY_PATH,
    PRELOADED_BY_MODULE, /* an imported module needs it */
};

/* Before the context's file, and once the whole import is over. */
enum preloader simulation_preloader(const struct context *context, const char *name);
enum preloader simulation_final_preloader(const struct context *context, const char *name);

/* The same before the step at `position`. */
enum preloader simulation_preloader_at(struct simulations *simulations,
                                       const struct import_sequence *sequence, size_t position,
                                       const char *name);

/* The files that were in the process before the context's. */
struct files simulation_earlier_files(const struct context *context);

#endif
