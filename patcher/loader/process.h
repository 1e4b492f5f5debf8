/* Loading one file on paper: what comes in, in which order, and what does not. */
#ifndef WHEELFIX_LOADER_PROCESS_H
#define WHEELFIX_LOADER_PROCESS_H

#include "patcher/loader/openings.h"
#include "patcher/loader/search.h"

/* The longest chain of libraries that is followed. */
enum { DEPENDENCY_DEPTH_LIMIT = 256 };

/* One name asked for by one object, and what came of it. */
struct link {
    const struct loaded *requester;
    const char *name;
    const struct opening *opening; /* NULL for DT_NEEDED */
    struct answer answer;
    const struct loaded *loaded; /* NULL if nothing was found, or it cannot be loaded */
    bool brought_it_in;          /* it was not loaded before */
    const char *missing_version; /* one that the requester needs and the library lacks */
};

struct process {
    struct object *root;
    const struct loaded *program; /* the root, the interpreter that loads it, or NULL */
    bool musl;
    bool too_deep; /* it was cut off at the limit */
    struct {
        LIST_OF(struct loaded *);
    } loaded; /* in the order of loading */
    struct {
        LIST_OF(struct link);
    } links; /* in the order of asking, without the interpreter's own */
};

/* Runs `root` if it is a program. Otherwise its environment's interpreter opens it by path. The
 * walk goes on past a failure, and then opens whatever the loaded files open. */
void process_load(struct process *process, struct loader *loader, struct object *root,
                  struct arena *arena);

/* The search that `link` made, to be varied and run again. */
struct query process_query(const struct process *process, const struct link *link);

bool link_failed(const struct link *link);

/* Whether it is asked for only after the root has loaded. */
bool link_is_deferred(const struct link *link);

/* A version that `requester` needs of `name` and that `library` lacks, or NULL. */
const char *object_missing_version(const struct object *requester, const char *name,
                                   const struct object *library);

#endif
