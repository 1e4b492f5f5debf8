/* What a check has found, and the repairs that it asks for. */
#ifndef WHEELFIX_CHECK_RESULT_H
#define WHEELFIX_CHECK_RESULT_H

#include "patcher/import/roots.h"
#include "patcher/resolve/providers.h"

enum repair_kind {
    REPAIR_LEAD,        /* lead `file` to the provider of `name` */
    REPAIR_ADD_NEED,    /* the same, and make it need that name */
    REPAIR_RENEW_ALIAS, /* `file` is an alias: make it stand for the provider, or remove it */
};

struct repair {
    enum repair_kind kind;
    const struct file *file;
    const char *name;
    struct provider provider;
    const struct file *wrong_copy; /* what it gets now, if anything */
    bool needs_rpath;              /* the file's path must come before LD_LIBRARY_PATH */
    bool from_entry_point;         /* and not from a library loaded alone */
};

/* The findings and the providers live in the model's arena. The rest is the check's own. */
struct check {
    struct model *model;
    struct arena arena;
    struct roots roots;
    struct findings findings;
    struct {
        LIST_OF(struct repair);
    } repairs;

    struct check_cache *cache;
};

#endif
