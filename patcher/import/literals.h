/* Which libraries Python source loads by their paths. A library counts if the scripts of a
 * top-level package that have run so far hold a loading call whose argument could be anything, and
 * a string that starts its file name. */
#ifndef WHEELFIX_IMPORT_LITERALS_H
#define WHEELFIX_IMPORT_LITERALS_H

#include "patcher/python/source.h"
#include "patcher/resolve/model.h"

/* For one walk through the imports. Set the first three, and zero the rest. A script is known by
 * its root, which is a folder of sys.path, and its path. */
struct literals {
    struct model *model;
    const struct target *target;
    const struct literals *base; /* of the import that has run before, or NULL */
    struct map packages;
};

struct named_libraries {
    struct files local, global;
    struct strings literals; /* all that were tried */
};

/* Takes note of the strings of a script that starts to run. */
void literals_add(struct literals *literals, const char *root, const char *script,
                  const struct python_source *source);

/* Takes note of a loading call, and returns the libraries that its own arguments name. */
struct files literals_load(struct literals *literals, const char *root, const char *script,
                           const struct source_step *step);

/* The libraries that the package's strings have named since the last call, once it loads any. */
struct named_libraries literals_take(struct literals *literals, const char *root,
                                     const char *script);

/* The distribution that the script belongs to, or NULL. */
const struct distribution *literals_owner(struct literals *literals, const char *root,
                                          const char *script);

/* The starts of a file name that a string may spell to name it: "libfoo_ffmpeg" or
 * "libfoo_ffmpeg4.so" for the latter, but not "libfoo". */
struct strings literals_naming(const char *file_name, struct arena *arena);

#endif
