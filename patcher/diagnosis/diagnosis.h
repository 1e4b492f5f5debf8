/* What will not load in a scene, why, and what would cure it. Changes nothing. */
#ifndef WHEELFIX_DIAGNOSIS_DIAGNOSIS_H
#define WHEELFIX_DIAGNOSIS_DIAGNOSIS_H

#include "patcher/diagnosis/supply.h"
#include "patcher/diagnosis/trials.h"

/* Lead `file` to the supply of `name`. */
struct remedy {
    struct object *file;
    const char *name;
    struct supply supply;
    const struct object *wrong_copy; /* what it gets now, if anything */
    bool needs_rpath;                /* the file's path must come before LD_LIBRARY_PATH */
    bool from_entry_point;           /* and not from a library loaded alone */
};

/* Findings and the text of remedies live in the scene's arena; the rest is the diagnosis's own. */
struct diagnosis {
    struct arena arena;
    struct trials trials;
    struct findings findings;
    struct {
        LIST_OF(struct remedy);
    } remedies;
};

void diagnosis_run(struct diagnosis *diagnosis, struct loader *loader, const struct rules *rules);

/* Fails, naming the file, if a chain of dependencies was too deep to follow. */
bool diagnosis_is_complete(const struct diagnosis *diagnosis, struct error *err);

/* Safe on a zeroed struct. The findings stay valid. */
void diagnosis_release(struct diagnosis *diagnosis);

#endif
