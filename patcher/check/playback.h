/* Playing an import on paper: each of its openings in turn, in one process. */
#ifndef WHEELFIX_CHECK_PLAYBACK_H
#define WHEELFIX_CHECK_PLAYBACK_H

#include "patcher/check/imports.h"
#include "patcher/check/launcher.h"

/* A file, opened when the import gets to it, or after the import if it never does. */
struct context {
    struct attempt attempt;
    const struct import_sequence *sequence;
    const struct playback *playback;
    size_t position; /* how many of the openings came before */
};

/* Set the launcher, and zero the rest. It serves as long as the launcher. */
struct playbacks {
    struct launcher *launcher;
    struct id_map by_sequence;
};

/* NULL if the sequence opens nothing. */
const struct context *playback_context(struct playbacks *playbacks,
                                       const struct import_sequence *sequence,
                                       const struct file *file);

/* How a library came to be in the process before the context's file. */
enum arrival {
    ARRIVAL_NONE,
    ARRIVAL_TRIED_BY_PATH, /* the source loads it by its path, and that fails */
    ARRIVAL_BY_PATH,
    ARRIVAL_WITH_MODULE, /* an imported module needs it */
};

enum arrival playback_arrival(const struct context *context, const char *name);

/* The same, once the whole import is over. */
enum arrival playback_final_arrival(const struct context *context, const char *name);

/* The files that were in the process before the context's. */
struct files playback_earlier_files(const struct context *context);

#endif
