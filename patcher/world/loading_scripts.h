/* Finding the few Python files that can ask for a library themselves, so that only those have to be
 * understood. */
#ifndef WHEELFIX_WORLD_LOADING_SCRIPTS_H
#define WHEELFIX_WORLD_LOADING_SCRIPTS_H

#include "patcher/base/workers.h"
#include "patcher/world/target.h"

enum { SOURCE_SIZE_LIMIT = 16 << 20 };

/* Whether the text mentions ctypes or dlopen. It ends at a null byte, which Python refuses. */
bool script_may_load(const char *text);

/* Whether a file that RECORD lists is Python source that a user could import, tests aside. */
bool script_is_worth_reading(const char *name);

/* Narrows the `loading_scripts` of each distribution, from all its scripts to those that may load.
 */
void loading_scripts_find(const struct targets *targets, const struct workers *workers,
                          struct arena *arena);

#endif
