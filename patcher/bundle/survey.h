/* Deciding, for every name that a wheel needs at any depth, who is to supply it. Nothing is edited.
 */
#ifndef WHEELFIX_BUNDLE_SURVEY_H
#define WHEELFIX_BUNDLE_SURVEY_H

#include "patcher/bundle/build_machine.h"
#include "patcher/resolve/supply.h"

/* A library of the build machine that goes into the wheel. */
struct copy {
    struct file *file;        /* in the wheel; until it is named, under the original's name */
    const struct file *found; /* on the build machine, perhaps through a link */
    const char *opened_as;    /* the name that it must keep for a dlopen call, or NULL */
    bool is_included;         /* --include asks for it, or for what opens it */
    struct digest digest;     /* of the original; the survey leaves it zero */
};

/* One name that one file asks for. With SUPPLY_NONE or SUPPLY_INCLUDED and no copy, it is lacking.
 */
struct demand {
    const struct file *file;
    const char *name;
    struct supply supply;
    struct copy *copy;
    struct strings sought; /* where, if it is lacking */
    bool is_opened;        /* by dlopen */
    bool is_for_program;   /* no module loads the file, and a program does */
};

struct survey {
    struct {
        LIST_OF(struct copy *);
    } copies;
    struct {
        LIST_OF(struct demand);
    } demands;
};

/* What `policy` guarantees is left to the host. The result lives in the model's arena. */
struct survey survey_run(struct model *model, struct build_machine *machine,
                         const struct policy *policy);

/* Gives a copy's file another name in its folder. */
void copy_rename(struct copy *copy, const char *name, struct arena *arena);

#endif
