/* What this folder remembers about a model. No other folder may include this. */
#ifndef WHEELFIX_RESOLVE_CACHE_H
#define WHEELFIX_RESOLVE_CACHE_H

#include "patcher/catalog/exports.h"
#include "patcher/catalog/extras.h"
#include "patcher/catalog/stable_abi.h"
#include "patcher/resolve/model.h"

/* Answers that hold only until the view's files change. */
struct view_memory {
    unsigned generation;
    struct map providers, folders;
};

struct resolve_cache {
    struct id_map dlopen_calls;                                    /* dlopen_calls.c */
    struct id_map majors;                                          /* stack_major.c */
    struct map assumed_files, platform_libraries, assumed_folders; /* assumed_libraries.c */
    struct id_map declarations;                                    /* declarations.c */
    struct extra_rows extras;                                      /* declared.c */
    struct map wheel_tops;                                         /* entries.c */
    struct strings c_symbols;                                      /* unverified_symbols.c */
    struct stable_abi stable_abi;                                  /* python_symbols.c */
    struct map own_python_symbols;                                 /* python_symbols.c */
    struct export_rows exports;                                    /* unverified_symbols.c */
    struct trace_index *trace_index;                               /* traced.c */
    struct view_memory view_memory;
};

static inline struct resolve_cache *resolve_cache(struct model *model)
{
    if (!model->resolve_cache)
        model->resolve_cache = ARENA_NEW(model->arena, struct resolve_cache);
    return model->resolve_cache;
}

/* Emptied first, if the view's files have changed. */
static inline struct view_memory *view_memory(struct model *model)
{
    struct view_memory *memory = &resolve_cache(model)->view_memory;
    if (memory->generation != model->view.generation)
        *memory = (struct view_memory){.generation = model->view.generation};
    return memory;
}

#endif
