/* The model of the dynamic loaders of glibc and musl. It knows nothing of Python, of wheels or of
 * particular libraries: what it cannot read from the files, it asks through the hooks. */
#ifndef WHEELFIX_LDSO_LDSO_H
#define WHEELFIX_LDSO_LDSO_H

#include "patcher/world/view.h"

/* A dlopen that a file is known to make. */
struct dlopen_call {
    struct strings names; /* any one will do; the likeliest is first; never empty */
    bool optional;
};

struct dlopen_calls {
    LIST_OF(struct dlopen_call);
};

struct query;
struct answer;

/* Each gets the `context` first. */
struct ldso_hooks {
    const struct dlopen_calls *(*dlopen_calls)(void *context, const struct file *file);
    /* A library that is taken on trust to be in a folder that lacks it, or NULL. */
    const struct file *(*assumed_in)(void *context, const struct file *requester,
                                     const char *folder, const char *name);
    /* Without a host: the library that any system is trusted to have, or NULL. */
    const struct file *(*assumed_by_platform)(void *context, const struct file *requester,
                                              const char *name);
    /* If set, a process asks this in place of search_run. */
    struct answer (*search)(void *context, const struct query *query);
};

/* Set the first five, and zero the rest. */
struct ldso {
    const struct view *view;
    const struct host *host; /* the world's; NULL if it has none */
    const struct ldso_hooks *hooks;
    void *context;
    struct arena *arena;

    struct map capability_folders, default_folders;
};

#endif
