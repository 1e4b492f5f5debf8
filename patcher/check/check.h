/* What will not load in a view, why, and what would cure it. A check changes nothing. */
#ifndef WHEELFIX_CHECK_CHECK_H
#define WHEELFIX_CHECK_CHECK_H

#include "patcher/check/providers.h"
#include "patcher/check/trials.h"

enum remedy_kind {
    REMEDY_LEAD,        /* lead `file` to the provider of `name` */
    REMEDY_RENEW_ALIAS, /* `file` is an alias: make it stand for the provider, or remove it */
};

struct remedy {
    enum remedy_kind kind;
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
    struct trials trials;
    struct findings findings;
    struct {
        LIST_OF(struct remedy);
    } remedies;

    /* Shared by the inspections. */
    struct id_map shadowed; /* by requester: a hidden copy has what it lacks */
    struct id_map blames, unchecked;
    struct map missed_names;
    bool knows_missed_names;
};

/* Judges the model's view as it is now. The check must stay at its address. */
void check_run(struct check *check, struct model *model);

/* Fails, naming the file, if a chain of dependencies was too deep to follow. */
bool check_is_complete(const struct check *check, struct error *err);

/* Safe on a zeroed struct. The findings stay valid. */
void check_release(struct check *check);

#endif
