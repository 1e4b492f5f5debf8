/* The words for places and commands in a finding. Results live in the scene's arena. */
#ifndef WHEELFIX_DIAGNOSIS_ADVICE_H
#define WHEELFIX_DIAGNOSIS_ADVICE_H

#include "patcher/diagnosis/rules.h"
#include "patcher/loader/loader.h"

/* `word` as a shell would read it back. */
const char *shell_quote(struct arena *arena, const char *word);

/* Such as "libcublas.so.11 in nvidia/cublas/lib (nvidia-cublas-cu11)". */
const char *advice_place(const struct scene *scene, const struct object *object);
const char *advice_places(const struct scene *scene, const struct objects *objects);

/* The wheelfix command that would edit `object`, with `options` if they are not NULL. */
const char *advice_repair(const struct scene *scene, const struct rules *rules,
                          const struct object *object, const char *options);

/* "pip install", addressed to the environment of `object`. */
const char *advice_pip(const struct scene *scene, const struct object *object);

/* Sets the finding's requirement to the wheel that holds `name` for `requester`. False if the
 * catalog knows of none, or of several. */
bool advice_find_requirement(struct loader *loader, struct object *requester, const char *name,
                             struct finding *finding);

/* Gives its fix to every finding that has a requirement or an option. The requirements met from one
 * root share a command. So do the options for a wheel, since each run starts from the input. */
void advice_write_commands(const struct scene *scene, const struct rules *rules,
                           const struct findings *findings);

#endif
