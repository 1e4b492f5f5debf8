/* From the words on the command line to targets. Reads folder listings, and changes nothing. */
#ifndef WHEELFIX_WORLD_CLASSIFY_H
#define WHEELFIX_WORLD_CLASSIFY_H

#include "patcher/world/interpreter.h"
#include "patcher/world/target.h"

/* Lists the targets that `named` stands for, then as context those of `alongside` and the rest of
 * each environment. One folder is listed once, however it is reached. `python` may be NULL; its
 * site folders are the targets if nothing is named. Fails if a path does not exist. */
bool targets_classify(struct targets *targets, const struct strings *named,
                      const struct strings *alongside, const struct interpreter *python,
                      struct arena *arena, struct error *err);

/* A venv or conda prefix right inside a plain folder, as it would be typed; or NULL. */
const char *target_inner_environment(const struct target *target, struct arena *arena);

#endif
