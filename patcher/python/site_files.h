/* The small files that tell Python where else to look for packages. Text goes in and data comes
 * out: nothing here reads the disk, so a folder that is named need not exist. A byte-order mark and
 * any kind of line end are accepted. Results live in the arena. */
#ifndef WHEELFIX_PYTHON_SITE_FILES_H
#define WHEELFIX_PYTHON_SITE_FILES_H

#include "patcher/base/list.h"
#include "patcher/base/slice.h"

struct pth_file {
    struct strings folders; /* joined to the site folder, and folded */
    struct strings imports; /* the modules that its lines of code import, such as a finder */
};

void pth_file_parse(struct pth_file *pth, struct slice text, const char *site_folder,
                    struct arena *arena);

/* From Python 3.15, the lines of a .start file name functions to call, as MODULE:FUNCTION. */
void start_file_parse(struct pth_file *start, struct slice text, struct arena *arena);

/* Where an editable install keeps a package. For a lone module, `path` is its file's path without
 * the suffix. */
struct editable_package {
    const char *name, *path;
};

struct editable_finder {
    LIST_OF(struct editable_package);
    /* meson-python's, in which the compiled modules lie wherever the build put them. Or NULL. */
    const char *build_folder;
};

/* Reads the module that an editable install's .pth file imports, as setuptools, scikit-build-core
 * or meson-python writes it. False if it has none of those shapes. */
bool editable_finder_parse(struct editable_finder *finder, struct slice text, struct arena *arena);

struct direct_url {
    const char *address; /* NULL if there is none */
    bool is_archive;
    const char *archive; /* NULL unless the URL is a file on this machine */
    bool editable;
    const char *folder; /* NULL unless the URL is a folder on this machine */
};

/* False, with `url` zeroed, if the text is not a JSON object. */
bool direct_url_parse(struct direct_url *url, struct slice text, struct arena *arena);

struct pyvenv {
    const char *home;                  /* the folder of the base interpreter, or NULL */
    const char *version;               /* major and minor, as "3.11", or NULL */
    bool include_system_site_packages; /* true where the key is absent, as in Python's `site` */
};

void pyvenv_parse(struct pyvenv *venv, struct slice text, struct arena *arena);

#endif
