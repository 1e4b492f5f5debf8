/* Making a model: its loader is joined here to the catalog's knowledge. */
#ifndef WHEELFIX_RESOLVE_MODEL_START_H
#define WHEELFIX_RESOLVE_MODEL_START_H

#include "patcher/resolve/model.h"

/* The model must stay at its address. It uses the world's arena. */
void model_start(struct model *model, const struct world *world, const struct settings *settings,
                 struct callers *callers);

/* Safe on a zeroed struct. Findings and files stay valid. */
void model_release(struct model *model);

#endif
