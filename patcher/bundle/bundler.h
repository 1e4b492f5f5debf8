/* What the steps of one wheel's bundling share. No other folder needs this. */
#ifndef WHEELFIX_BUNDLE_BUNDLER_H
#define WHEELFIX_BUNDLE_BUNDLER_H

#include "patcher/bundle/build_machine.h"
#include "patcher/bundle/real_loads.h"
#include "patcher/catalog/policy.h"
#include "patcher/plan/editor.h"
#include "patcher/resolve/supply.h"

/* A library of the build machine that goes into the wheel. */
struct copy {
    struct file *file;        /* in the wheel; until it is named, under the original's name */
    const struct file *found; /* on the build machine, perhaps through a link */
    struct strings names;     /* by which something may open it */
    bool is_linked;           /* it is loaded together with a file of the wheel */
    bool is_included;         /* --include asks for it, or for what opens it */
    bool overrides_wheel;     /* another wheel would have supplied it */
    bool is_added;            /* by this run; the wheel may have had it already */
    struct digest digest;     /* of the original */
};

/* One name that one file asks for. With SUPPLY_NONE or SUPPLY_INCLUDED and no copy, it is lacking.
 */
struct demand {
    const struct file *file;
    const char *name;
    const char *plain_name; /* what it should ask for, unless it gets a copy */
    struct supply supply;
    struct copy *copy;
    const struct file *passed_over; /* another library that could have been meant, or NULL */
    struct strings sought;          /* where, if it is lacking */
    struct files programs;          /* those that load the file, if the name is libpython */
    bool is_for_python;             /* and whether anything else does */
    bool is_opened;                 /* by dlopen */
    bool needs_entry;               /* with SUPPLY_OWN: nothing else leads the file to that one */
    bool is_guess; /* with SUPPLY_OWN: no search led there, and the repair that follows decides */
    bool needs_choice; /* it is an MPI, which the user has to exclude or include */
    bool is_listed;
};

/* An entry that has to stay, since hosts have an excluded library there. */
struct way {
    const struct file *file;
    const char *entry, *library;
    bool is_guess; /* this machine has neither the library nor the folder */
};

struct bundler {
    struct model *model;
    struct build_machine *machine;
    const struct policy *policy; /* what it guarantees is left to the host */
    struct ldso *loader;         /* on the machine, with the wheel installed; the survey sets it */
    const struct real_loads *real_loads;
    struct findings *findings;
    struct editor editor;
    struct settings *settings; /* the model's, which gain what is learnt about this wheel */
    struct {
        LIST_OF(struct copy *);
    } copies;
    struct {
        LIST_OF(struct demand *);
    } demands;
    struct {
        LIST_OF(struct way);
    } ways;
};

/* `file` is its subject, or NULL. */
void bundler_report(struct bundler *bundler, const struct file *file, struct finding finding);

/* Makes `file` the wheel's own, as the member `name`. */
void bundler_place(const struct bundler *bundler, struct file *file, const char *name);

/* The member that is installed as `name` in site-packages, beside the wheel's libraries. */
const char *bundler_site_member(const struct bundler *bundler, const char *name);

/* The pattern that matches just this text. */
const char *pattern_of_text(const char *text, struct arena *arena);

#endif
