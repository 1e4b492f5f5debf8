/* One load carried through to its end: the search, the binding and the loader's other checks. */
#ifndef WHEELFIX_CHECK_ATTEMPT_H
#define WHEELFIX_CHECK_ATTEMPT_H

#include "patcher/check/model.h"
#include "patcher/ldso/refusals.h"

struct attempt {
    struct load load;
    /* The load as it would be if each name that has a provider were led there. It is what the rest
     * is about, so that one check shows what a repair would run into. */
    struct load hopeful;
    struct files scope;
    struct {
        LIST_OF(struct unbound);
    } unbound; /* the symbols that are certain not to bind */
    struct refusal refusal;

    bool misses_name; /* or a version */
    bool hopeful_misses_name;
    bool fails;
};

enum opening_mode {
    OPEN_GLOBAL = 1,   /* with RTLD_GLOBAL */
    OPEN_LAZY = 2,     /* with RTLD_LAZY */
    OPEN_AND_KEEP = 4, /* what loads stays in the process, unless the attempt fails */
};

/* Opens a library. It also follows the dlopen calls, whose libraries never stay. */
void attempt_open(struct attempt *attempt, struct model *model, struct process *process,
                  const struct file *library, unsigned mode);

void attempt_run(struct attempt *attempt, struct model *model, const struct file *program,
                 struct arena *arena);

/* Whether the dependency fails before the root has loaded. That says nothing about the files if the
 * user vouches for the name or it is a driver's, and then it does not count. */
bool dependency_stops_load(const struct model *model, const struct dependency *dependency);

#endif
