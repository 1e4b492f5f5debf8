/* A library that is no entry point is presumably a plug-in. Whatever opens it has loaded the
 * modules of its distribution, or of a related one, and so the libraries that those need. */
#ifndef WHEELFIX_IMPORT_PLUG_INS_H
#define WHEELFIX_IMPORT_PLUG_INS_H

#include "patcher/import/launcher.h"

/* Set the launcher, and zero the rest. */
struct plug_ins {
    struct launcher *launcher;
    struct id_map brought_in, users;
};

/* Whether a related module, which itself finds all that it needs, brings the name in. */
bool plug_in_is_given(struct plug_ins *plug_ins, const struct file *plug_in, const char *name);

#endif
