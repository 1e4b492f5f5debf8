/* The other folders that an environment imports from: what its `.pth` files add, the projects of
 * its editable installs, and the base installation of a venv that sees its site folders. */
#ifndef WHEELFIX_WORLD_SITE_EXTENSIONS_H
#define WHEELFIX_WORLD_SITE_EXTENSIONS_H

#include "patcher/world/target.h"

/* A package that lies outside the site folder, or a lone module's file. */
struct outside_package {
    const char *path;
    const char *info; /* the .dist-info or .egg-info of its distribution, or NULL */
};

struct site_extensions {
    struct strings sites;        /* further site folders */
    struct strings import_roots; /* folders on sys.path, besides those and the site folder itself */
    struct {
        LIST_OF(struct outside_package);
    } packages;
    struct strings
        lost_editables; /* the .dist-info of each editable install that was not followed */
};

/* Reads small files and lists folders. What cannot be read adds nothing. */
void site_extensions_read(struct site_extensions *extensions, const struct target *site,
                          struct arena *arena);

#endif
