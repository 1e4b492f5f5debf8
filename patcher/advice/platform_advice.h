/* Advice for a folder that is judged for a described host. Nothing can be installed on that host
 * from here, so the way out is the `pip install --platform` line that fills the folder for it. */
#ifndef WHEELFIX_ADVICE_PLATFORM_ADVICE_H
#define WHEELFIX_ADVICE_PLATFORM_ADVICE_H

#include "patcher/advice/wording.h"

/* "pip install", into the target and for the host of its world. */
struct shell_command platform_pip(const struct world *world, const struct target *target,
                                  struct arena *arena);

/* False if the host is a real one, or if the usual advice holds. `all` are the findings that are
 * told with this one: they share one command, which `commands` remembers for each target. */
bool platform_advice_give(const struct findings *all, const struct finding *finding,
                          struct id_map *commands, struct wording *wording, struct arena *arena);

#endif
