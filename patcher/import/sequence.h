/* What one import opens, and in which order. It is read from source, or seen in a run. */
#ifndef WHEELFIX_IMPORT_SEQUENCE_H
#define WHEELFIX_IMPORT_SEQUENCE_H

#include "patcher/base/map.h"
#include "patcher/world/file.h"

/* How sure it is that the import fails if a step does. */
enum likelihood {
    LIKELIHOOD_NONE,  /* the import does not get there */
    LIKELIHOOD_MAYBE, /* the failure is caught, or the step is in a function that may not run */
    LIKELIHOOD_CONDITIONAL, /* it is on some branches only */
    LIKELIHOOD_CERTAIN,
};

/* An extension module that is imported, or a library that Python code loads by its path. */
struct import_step {
    const struct file *file;
    enum likelihood likelihood;
    bool by_path, is_global, is_lazy;
    bool is_guess;      /* only a string suggests that it is loaded */
    const char *import; /* the name that the user imports */
};

/* A call that asks the loader for a library by its bare name. */
struct bare_call {
    enum likelihood likelihood;
    size_t position; /* how many steps come before it */
    const char *import;
};

/* A module that is tried again stands in the list once for each turn. */
struct import_sequence {
    LIST_OF(struct import_step *);
    const struct import_sequence *base; /* the import that has run before this one, or NULL */
    const char *import;                 /* the first name that is imported, or NULL */
    struct id_map by_file;
    struct id_map bare_calls; /* by the step of the source */
    struct map
        wanted; /* from a module's path without suffix, or a loaded name, to its likelihood */
    struct map literals;            /* of the scripts of packages that have a loading call */
    struct id_map has_loading_call; /* by distribution */
    struct id_map
        untraceable; /* by distribution: it loads something globally, and no name tells what */
    /* Code that cannot be followed may have loaded any library before this many steps were over: it
     * loads what it lists in a folder, or its source could not be read. 0 if there is none. */
    size_t blind_before;
    bool is_observed; /* the steps are those of a real import, in their real order */
};

/* These look into the base too. */

static inline const struct import_step *imports_find(const struct import_sequence *sequence,
                                                     const struct file *file)
{
    const struct import_step *step = id_map_get(&sequence->by_file, ID(file));
    return step || !sequence->base ? step : id_map_get(&sequence->base->by_file, ID(file));
}

static inline bool imports_are_untraceable(const struct import_sequence *sequence,
                                           const struct distribution *owner)
{
    return id_map_get(&sequence->untraceable, ID(owner))
        || (sequence->base && id_map_get(&sequence->base->untraceable, ID(owner)));
}

/* Whether any library may be in the process by the time of the step at `position`. */
static inline bool imports_are_blind(const struct import_sequence *sequence, size_t position)
{
    return (sequence->blind_before && sequence->blind_before <= position + 1)
        || (sequence->base && sequence->base->blind_before);
}

#endif
