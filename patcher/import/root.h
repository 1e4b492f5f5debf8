/* A root is a file that a user could start from, with how its load ends. */
#ifndef WHEELFIX_IMPORT_ROOT_H
#define WHEELFIX_IMPORT_ROOT_H

#include "patcher/import/observation.h"
#include "patcher/import/plug_ins.h"
#include "patcher/import/simulation.h"

enum root_kind {
    ROOT_MODULE,  /* an extension module, or what Python loads before one */
    ROOT_BY_PATH, /* a library that its package's Python code names */
    ROOT_PROGRAM,
    ROOT_NAMED,       /* a file on the command line */
    ROOT_TOP_LIBRARY, /* a library that nothing needs, in a distribution without modules */
    ROOT_ALONE,       /* a library that none of the above reaches */
};

/* A load of a real import. */
struct sighting {
    const struct observation *observation;
    const struct observed_load *load;
    const struct observed_import *import;
};

struct root {
    enum root_kind kind;
    const struct file *file;
    struct load load;                 /* alone */
    const struct load_result *result; /* the one that counts: in its context, or else alone */
    const struct context *context;    /* or NULL */
    const struct import_step *step;   /* by which Python opens it, if it has a context; or NULL */
    const struct sighting *seen;      /* if a real import opened it; that outranks the rest */
    bool fails;                       /* for a reason that is not expected */
};

/* What one distribution has, and what of it loads. */
struct tally {
    bool has_modules, has_native_module, has_native_file;
    const struct file *loading_modules[2]; /* the first two that load */
    bool module_loads_without_driver, program_loads;
    bool library_loads;       /* one without a hash in its name */
    bool named_library_loads; /* one that its Python code names */
    bool alternative_loads;   /* one that the catalog lists as such */
    bool has_run_library;     /* a real import has loaded one by its path */
    bool libraries_tried;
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
    const struct root *too_deep; /* its load is past the limit, or would be after a repair */
};

/* Whether Python opens the root, so that every symbol must bind. */
static inline bool root_is_pythons(const struct root *root)
{
    return root->kind == ROOT_MODULE || root->kind == ROOT_BY_PATH;
}

static inline bool root_is_plug_in(const struct root *root)
{
    return root->kind == ROOT_TOP_LIBRARY || root->kind == ROOT_ALONE;
}

static inline bool is_loaded_before_modules(const struct model *model, const struct file *file)
{
    return catalog_roles(model->catalog, file->name) & ROLE_ENTRY_POINT;
}

/* Whether the catalog says that its distribution uses it only if another does not load. */
static inline bool is_alternative(const struct model *model, const struct file *file)
{
    return file->owner
        && package_facts_cover(&model->package_facts, &file->owner->metadata, FACT_ALTERNATIVES,
                               file->path);
}

/* Whether the real loader has taken it, whatever the model makes of it. */
static inline bool root_has_loaded(const struct root *root)
{
    return root && root->seen && root->seen->load->end != LOAD_REFUSED;
}

#endif
