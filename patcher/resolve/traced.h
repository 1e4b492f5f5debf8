/* What the real loader did under --trace or --import, as it bears on one file. */
#ifndef WHEELFIX_RESOLVE_TRACED_H
#define WHEELFIX_RESOLVE_TRACED_H

#include "patcher/resolve/model.h"

/* The file's failed request for the name, unless the process then loaded it in another way. */
const struct traced_load *traced_failure(struct model *model, const struct file *requester,
                                         const char *name);

/* Whether the command failed, and that request is the likely reason. */
bool traced_failure_is_fatal(struct model *model, const struct traced_load *load);

/* Whether the command worked, and loaded the file with all that it needs. */
bool traced_success(struct model *model, const struct file *file);

/* Whether some request for a library with this stem failed. */
bool traced_wants(struct model *model, const char *name);

/* Adds the dlopen calls that the file was seen to make, in place of guesses about the same names.
 */
void traced_add_calls(struct model *model, const struct file *file, struct dlopen_calls *calls);

/* Whether it is ctypes or cffi, whose search path is nobody's to repair. */
bool file_opens_for_python(struct model *model, const struct file *file);

/* Whether some process has opened the file by its path. */
bool traced_opening(struct model *model, const struct file *file);

#endif
