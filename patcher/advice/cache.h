/* What this folder remembers about a model. No other folder may include this. */
#ifndef WHEELFIX_ADVICE_CACHE_H
#define WHEELFIX_ADVICE_CACHE_H

#include "patcher/resolve/model.h"

struct advice_cache {
    struct map interests;                   /* conflicts.c */
    struct system_packages system_packages; /* installs.c */
    struct map conda_records;               /* installs.c */
    struct id_map unmet_lines;              /* installs.c */
};

static inline struct advice_cache *advice_cache(struct model *model)
{
    if (!model->advice_cache)
        model->advice_cache = ARENA_NEW(model->arena, struct advice_cache);
    return model->advice_cache;
}

#endif
