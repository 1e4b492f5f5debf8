/* What a rule is given to look at. */
#ifndef WHEELFIX_CHECK_RULE_CONTEXT_H
#define WHEELFIX_CHECK_RULE_CONTEXT_H

#include "patcher/advice/installs.h"
#include "patcher/check/cache.h"
#include "patcher/check/result.h"
#include "patcher/import/preloads.h"
#include "patcher/import/reach.h"

/* Where a finding is met: one dependency of one root, or a file by itself. */
struct rule_context {
    struct check *check;
    struct model *model;
    const struct root *root;             /* NULL for a file by itself */
    const struct dependency *dependency; /* likewise */
    const struct file *file;             /* the requester, or that file */
    enum preload preload;                /* of the dependency */
    struct route route;                  /* to a file by itself, if it is one that fails to load */
};

/* The dependency, as advice/ takes it. */
#define NEED(at) (&(struct need){(at)->model, &(at)->root->load, (at)->dependency, (at)->file})

#endif
