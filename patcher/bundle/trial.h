/* --bundle --import: a wheel is unpacked into a temporary prefix, laid out as in its world, and the
 * imports are run there. The wheels that it requires are unpacked with it, and what --python and
 * --with have installed is linked in, so that its search paths lead where they will for a user. */
#ifndef WHEELFIX_BUNDLE_TRIAL_H
#define WHEELFIX_BUNDLE_TRIAL_H

#include "patcher/import/observation.h"
#include "patcher/world/world.h"

struct trial_request {
    const struct world *world;
    const char *python;
    const struct strings *imports; /* the names for each process */
    size_t import_count;
    bool imports_all;
    unsigned timeout;
    const struct workers *workers;
};

struct trial {
    struct observations observations;
    const char *prefix, *site; /* which are gone by the time that anybody reads this */
    struct map members; /* from where each of the wheel's own lay, to its path in the world */
};

/* Fails unless the wheel could be installed for that Python. */
bool trial_check_python(const struct world *world, const char *python_folder, struct error *err);

/* `wheel` is the world's own, or what has been made of it. `folder` is empty, and is the caller's
 * to remove. The results live in the world's arena. */
bool trial_run(struct trial *trial, const struct trial_request *request, const struct wheel *wheel,
               const char *folder, struct error *err);

#endif
