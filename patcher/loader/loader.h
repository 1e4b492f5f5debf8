/* Everything that the model of the loader consults. */
#ifndef WHEELFIX_LOADER_LOADER_H
#define WHEELFIX_LOADER_LOADER_H

#include "patcher/inventory/scene.h"
#include "patcher/loader/catalog.h"
#include "patcher/loader/host.h"

/* Set the first three, and zero the rest. */
struct loader {
    struct scene *scene;
    const struct catalog *catalog;
    const struct host *host; /* NULL for an imagined scene */

    struct objects promised; /* the catalog's libraries that have been met so far */
    struct map platform_libraries, folder_notes, default_folders;
};

#endif
