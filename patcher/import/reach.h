/* Who gets to a root, and by which import. The source is read only when this is asked. */
#ifndef WHEELFIX_IMPORT_REACH_H
#define WHEELFIX_IMPORT_REACH_H

#include "patcher/import/root.h"

struct route {
    enum reach reach;
    const char *import;  /* NULL if no import is known to get there */
    bool is_last_resort; /* it is required only because nothing else in its distribution loads */
    bool is_guess; /* only a string suggests that Python opens it, so how it is loaded is unknown */
    bool was_run;  /* `import` is a real one */
    bool works;    /* and it has worked without losing any of its own code here */
    bool may_be_unused; /* Python opens some library, and nothing says that it is this one */
};

struct route route_to(struct roots *roots, const struct root *root);

/* The same for a module that has no trouble loading, or for want of a driver only. */
struct route route_to_module(struct roots *roots, const struct file *module);

#endif
