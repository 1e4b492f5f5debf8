/* A root is a file that a user could start from, with how its load ends. */
#ifndef WHEELFIX_IMPORT_ROOT_H
#define WHEELFIX_IMPORT_ROOT_H

#include "patcher/import/plug_ins.h"
#include "patcher/import/simulation.h"

enum root_kind {
    ROOT_MODULE,  /* an extension module, or what Python loads before one */
    ROOT_BY_PATH, /* a library that its package's source loads */
    ROOT_PROGRAM,
    ROOT_NAMED,       /* a file on the command line */
    ROOT_TOP_LIBRARY, /* a library that nothing needs, in a distribution without modules */
    ROOT_ALONE,       /* a library that none of the above reaches */
};

struct root {
    enum root_kind kind;
    const struct file *file;
    struct load load;                 /* alone */
    const struct load_result *result; /* the one that counts: in its context, or else alone */
    const struct context *context;    /* or NULL */
    enum necessity necessity;    /* for the import of its top-level package, if it has a context */
    bool fails;                  /* for a reason that is not expected */
    const struct root *build_of; /* the first of the builds that it is one of, or NULL */
    bool has_working_build;      /* it fails, but one of those builds does not */
};

struct count {
    unsigned tried, failed;
};

/* How one distribution has fared. Several builds of one thing count once. */
struct tally {
    bool has_modules, has_native_module, has_native_file;
    struct count modules, by_path, programs;
    bool has_loading_library; /* one without a hash in its name */
    bool libraries_tried, source_was_read;
};

/* See import_order.h. */
struct order_conflict {
    const char *name;
    const struct file *first,
        *first_copy; /* the module that does harm by coming first, and what it loads */
    const struct file *second, *second_copy, *requester; /* which then fails, through this file */
    const char *lack;    /* the version or symbol that the first copy lacks */
    struct root *victim; /* the root of `second`; NULL if that is the interpreter's own module */
    const struct root *culprit; /* likewise for `first` */
    bool rpath_would_cure;      /* `first` misses the better copy only because of a DT_RUNPATH */
};

struct roots {
    LIST_OF(struct root *);
    struct model *model;
    struct arena *arena;
    struct launcher launcher;
    struct simulations simulations;
    struct plug_ins plug_ins;
    struct id_map tallies;                    /* by distribution */
    struct id_map reached, reached_by_module; /* by file */
    struct {
        LIST_OF(struct order_conflict);
    } conflicts;
};

/* Whether Python opens the root, so that every symbol must bind. */
static inline bool root_is_pythons(const struct root *root)
{
    return root->kind == ROOT_MODULE || root->kind == ROOT_BY_PATH;
}

#endif
