/* What this folder remembers about a model. No other folder may include this. */
#ifndef WHEELFIX_IMPORT_CACHE_H
#define WHEELFIX_IMPORT_CACHE_H

#include "patcher/catalog/loading_calls.h"
#include "patcher/resolve/model.h"

struct import_cache {
    struct map scripts;                                      /* scripts.c */
    struct strings unread_scripts;                           /* scripts.c */
    struct loading_calls loading_calls;                      /* scripts.c */
    struct map walks;                                        /* graph.c */
    struct id_map import_roots, whole_imports, module_users; /* graph.c */
    struct map package_samples;                              /* literals.c */
    struct id_map named_libraries;                           /* literals.c */
    struct id_map misfits;                                   /* modules.c */
};

static inline struct import_cache *import_cache(struct model *model)
{
    if (!model->import_cache)
        model->import_cache = ARENA_NEW(model->arena, struct import_cache);
    return model->import_cache;
}

#endif
