/* One load carried through to its end: the search, the binding and the loader's other checks. */
#ifndef WHEELFIX_IMPORT_LOAD_RESULT_H
#define WHEELFIX_IMPORT_LOAD_RESULT_H

#include "patcher/ldso/refusals.h"
#include "patcher/resolve/model.h"

struct load_result {
    struct load load;
    /* The load as it would be if each name that has a provider were led there. It is what the rest
     * is about, so that one check shows what a repair would run into. */
    struct load after_repair;
    struct files scope;
    struct {
        LIST_OF(struct unbound);
    } unbound; /* the symbols that are certain not to bind */
    struct refusal refusal;

    bool misses_name; /* or a version */
    bool misses_name_after_repair;
    bool fails;
};

enum open_mode {
    OPEN_GLOBAL = 1,   /* with RTLD_GLOBAL */
    OPEN_LAZY = 2,     /* with RTLD_LAZY */
    OPEN_AND_KEEP = 4, /* what loads stays in the process, unless the result fails */
};

/* Opens a library. It also follows the dlopen calls, whose libraries never stay. */
void load_result_open(struct load_result *result, struct model *model, struct process *process,
                      const struct file *library, unsigned mode);

void load_result_run(struct load_result *result, struct model *model, const struct file *program,
                     struct arena *arena);

/* Whether the dependency fails before the root has loaded. That says nothing about the files if the
 * user vouches for the name or it is a driver's, and then it does not count. */
bool dependency_stops_load(const struct model *model, const struct dependency *dependency);

#endif
