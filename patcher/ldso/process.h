/* A process on paper: what comes into it, in which order, and what does not.
 *
 *     process_start          the program and what it needs
 *     process_open           one dlopen by path, as often as wanted
 *     process_follow_dlopen  then whatever those files open in turn
 *     process_rollback       forget all that came after a mark
 *
 * A load goes on past a failure, so that it shows every one. It stays valid after a rollback. */
#ifndef WHEELFIX_LDSO_PROCESS_H
#define WHEELFIX_LDSO_PROCESS_H

#include "patcher/ldso/search.h"

/* The longest chain of libraries that is followed. */
enum { DEPENDENCY_DEPTH_LIMIT = 256 };

enum dependency_kind {
    DEPENDENCY_NEEDED,
    DEPENDENCY_FILTER,
    DEPENDENCY_AUXILIARY, /* a filter that may be absent */
    DEPENDENCY_DLOPEN,
};

/* One name asked for by one file, and what came of it. */
struct dependency {
    const struct loaded *requester;
    const char *name;
    enum dependency_kind kind;
    const struct dlopen_call *call; /* with DEPENDENCY_DLOPEN */
    struct answer answer;
    const struct loaded *loaded; /* NULL if nothing was found, or it cannot be loaded */
    bool brought_it_in;          /* it was not loaded before */
    const char *missing_version; /* one that the requester needs and the library lacks */
};

struct loaded_list {
    LIST_OF(struct loaded *);
};

/* What one start or one dlopen comes to. */
struct load {
    const struct loaded *root; /* NULL for a start without a program */
    const struct process *process;
    bool too_deep;             /* it was cut off at the limit */
    struct loaded_list loaded; /* those that are new to the process, in order */
    struct {
        LIST_OF(struct dependency);
    } dependencies; /* in the order of asking */
};

/* Gives a library for a name that the search has not found, or NULL. It gets the context of the
 * hooks. */
typedef const struct file *process_rescue(void *context, const struct file *requester,
                                          const char *name);

struct process {
    struct ldso *ldso;
    struct arena *arena;
    bool musl;
    const struct loaded *program; /* NULL if it is not known */
    struct load startup;

    struct files global;   /* whose symbols every file sees */
    struct files presumed; /* those of them that stand in for the libraries of an unknown program */
    struct files static_tls_users;
    process_rescue *rescue; /* may be set for a while, to load as if every search had worked */

    const struct loaded *musl_itself;
    struct map by_name;
    struct id_map by_content;
    struct {
        LIST_OF(struct process_key);
    } keys; /* all that a rollback takes back, oldest first */
};

/* Whether the file, as the first in a process, would be run by musl. */
bool process_would_use_musl(const struct ldso *ldso, const struct file *first);

/* `first` is the program. If it is a library, the process is one of an unknown program that could
 * open it. The process must stay at its address, and everything lives in `arena`. */
void process_start(struct process *process, struct ldso *ldso, const struct file *first,
                   struct arena *arena);

void process_start_with_rescue(struct process *process, struct ldso *ldso, const struct file *first,
                               process_rescue *rescue, struct arena *arena);

/* A process that holds nothing yet, not even the loader. */
void process_start_empty(struct process *process, struct ldso *ldso, bool musl,
                         struct arena *arena);

void process_open(struct process *process, const struct file *file, struct load *load);
void process_follow_dlopen(struct process *process, struct load *load);

/* As RTLD_GLOBAL does. */
void process_make_global(struct process *process, const struct load *load);
void process_add_static_tls_user(struct process *process, const struct file *file);

/* The root and all that it needs, whether or not they were loaded before. */
struct files load_closure(const struct load *load, struct arena *arena);

/* Whether glibc takes the file for a library of its own operating system. */
bool glibc_accepts(const struct object_facts *facts);

size_t process_mark(const struct process *process);
void process_rollback(struct process *process, size_t mark);

/* The search that `dependency` made, to be varied and run again. */
struct query dependency_query(const struct load *load, const struct dependency *dependency);

/* Whether it stops its requester from loading, or the requester's dlopen from succeeding. */
bool dependency_failed(const struct dependency *dependency);

/* Whether it is asked for only after the root has loaded. */
bool dependency_is_deferred(const struct dependency *dependency);

/* Whether its requester says that it can do without. */
bool dependency_is_optional(const struct dependency *dependency);

/* The newest version that `requester` needs of `name` and that `library` lacks, or NULL. */
const char *version_missing(const struct file *requester, const char *name,
                            const struct file *library);

#endif
