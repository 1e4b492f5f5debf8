/* Where glibc and musl look for a name that is not loaded yet. */
#ifndef WHEELFIX_LDSO_SEARCH_H
#define WHEELFIX_LDSO_SEARCH_H

#include "patcher/ldso/ldso.h"

enum via { VIA_LOADED, VIA_RPATH, VIA_ENVIRONMENT, VIA_RUNPATH, VIA_CACHE, VIA_DEFAULT };

/* A file in a process. */
struct loaded {
    const struct file *file;
    const struct loaded *needed_by; /* the first to need it; NULL if it was opened */
    const char *origin;             /* what $ORIGIN means in it */
    enum via via;                   /* how it was first found */
    struct {
        LIST_OF(const struct loaded *);
    } needs;       /* what its dynamic section got */
    bool deferred; /* it comes in only through a dlopen call of another file */
    bool optional; /* and that call is optional */
};

/* One place of a search that found nothing there. */
struct searched_place {
    enum via via;
    const char *folder;            /* or the entry, if it has no value */
    const struct file *path_owner; /* whose search path has it, or NULL */
    enum {
        PLACE_LACKS_IT,
        PLACE_IS_ABSENT,
        PLACE_HAS_FOREIGN,
        PLACE_IS_HIDDEN,
        PLACE_IS_NOT_INHERITED
    } outcome;
};

struct searched_places {
    LIST_OF(struct searched_place);
};

struct query {
    const char *name;
    const struct loaded *requester;
    const struct loaded *program; /* NULL if it is not known */
    bool opened;                  /* by dlopen, not through the dynamic section */
    bool musl;
    const struct file *besides;  /* if set, pass over this file, to find the next copy */
    struct searched_places *log; /* if set, it gets each place, in the arena of the loader */
};

struct answer {
    const struct file *found; /* NULL if nothing was; it may be a file that cannot be loaded */
    enum via via;
    const struct file *path_owner; /* whose search path led there, or NULL */
    const char *entry;             /* the entry of that path */
    const char *folder;            /* under musl, as the search spelled it; otherwise NULL */
    const struct file *foreign;    /* the first file passed over for its architecture */
};

struct answer search_run(struct ldso *ldso, const struct query *query);

/* What the file's own entries lead to, with no help from its loaders or the host. */
const struct file *search_own_path(struct ldso *ldso, const struct file *file, const char *name);

/* The same for the query's name and a file of its process, under either tag. */
struct answer search_path_of(struct ldso *ldso, const struct query *query,
                             const struct loaded *owner);

/* What follows $ORIGIN or ${ORIGIN} at the start of `entry`, or NULL. */
const char *entry_after_origin(const char *entry);

#endif
