/* Where glibc and musl look for a name that is not loaded yet. */
#ifndef WHEELFIX_LOADER_SEARCH_H
#define WHEELFIX_LOADER_SEARCH_H

#include "patcher/loader/loader.h"

enum via { VIA_LOADED, VIA_RPATH, VIA_ENVIRONMENT, VIA_RUNPATH, VIA_CACHE, VIA_DEFAULT };

/* An object in a process. */
struct loaded {
    struct object *object;
    const struct loaded *parent; /* the first to NEED it; NULL if it was opened */
    const char *origin;          /* what $ORIGIN means in it */
    enum via via;                /* how it was first found */
    bool was_searched_for;       /* musl knows only such a file by name */
    bool deferred;               /* it comes in only once something is opened */
    bool optional;               /* and that something is optional */
};

struct query {
    const char *name;
    const struct loaded *requester;
    const struct loaded *program; /* NULL if it is not known */
    bool opened;                  /* by dlopen, not DT_NEEDED */
    bool musl;
    const struct object *besides; /* if set, pass over this file, to find the next copy */
};

struct answer {
    struct object *found; /* NULL if nothing was; it may be a file that cannot be loaded */
    enum via via;
    struct object *path_owner; /* whose search path led there, or NULL */
    const char *entry;         /* the entry of that path */
    const char *folder;        /* under musl, as the search spelled it; otherwise NULL */
    struct object *foreign;    /* the first file passed over for its architecture */
};

struct answer search_run(struct loader *loader, const struct query *query);

/* What the object's own entries lead to, with no help from its loaders or the host. */
struct object *search_own_path(struct loader *loader, struct object *object, const char *name);

/* What follows $ORIGIN or ${ORIGIN} at the start of `entry`, or NULL. */
const char *entry_after_origin(const char *entry);

#endif
