/* The libraries that a file opens at run time, by its `.note.dlopen`, a rule of the catalog, or
 * --trace. */
#ifndef WHEELFIX_RESOLVE_DLOPEN_CALLS_H
#define WHEELFIX_RESOLVE_DLOPEN_CALLS_H

#include "patcher/resolve/model.h"

/* Empty for a file outside the targets. */
const struct dlopen_calls *dlopen_calls_of(struct model *model, const struct file *file);

#endif
