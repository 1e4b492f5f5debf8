/* The libraries that a file opens at run time, by its `.note.dlopen` or a rule of the catalog. */
#ifndef WHEELFIX_LOADER_OPENINGS_H
#define WHEELFIX_LOADER_OPENINGS_H

#include "patcher/loader/loader.h"

struct opening {
    struct strings names; /* any one will do; the likeliest is first; never empty */
    bool optional;
};

struct openings {
    LIST_OF(struct opening);
};

/* Empty for a file outside the targets. */
const struct openings *openings_of(struct loader *loader, struct object *object);

#endif
