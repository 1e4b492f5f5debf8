/* The ELF files that a run puts into a wheel, and where each came from. */
#ifndef WHEELFIX_BUNDLE_ORIGINS_H
#define WHEELFIX_BUNDLE_ORIGINS_H

#include "patcher/bundle/bundler.h"
#include "patcher/bundle/packages.h"

struct addition {
    const struct file *file;
    const struct digest *digest; /* of the original; NULL for a file of --add-file */
    const struct origin *origin;
};

struct additions {
    LIST_OF(struct addition);
};

/* The copies, and those files of --add-file that a package owns. */
struct additions origins_find(struct bundler *bundler);

#endif
