/* Who could give a file the library that it asks for, and under which name. */
#ifndef WHEELFIX_DIAGNOSIS_SUPPLY_H
#define WHEELFIX_DIAGNOSIS_SUPPLY_H

#include "patcher/loader/loader.h"

/* Starts the name of a subfolder for aliases that only their users may see. */
#define ALIAS_FOLDER "wheelfix-aliases"

enum supply_kind {
    SUPPLY_NONE,
    SUPPLY_FILE,      /* a provider has a file of that name */
    SUPPLY_ALIAS,     /* it has the library under another name */
    SUPPLY_AMBIGUOUS, /* several candidates are equal */
};

struct supply {
    enum supply_kind kind;
    /* One library; several if they are rivals, or if the catalog knows several places for it. */
    struct objects providers;
    const char *host_name; /* for an alias without a provider: the name that the host has it by */
};

/* Real files come before the catalog's promises. Among them the requester's own distribution is
 * first, then those that it requires, those that the catalog knows, and other targets. Only files
 * of its architecture and its CUDA major count. */
struct supply supply_find(struct loader *loader, struct object *requester, const char *name);

/* The same for a file of exactly that name. */
struct supply supply_find_file(struct loader *loader, struct object *requester, const char *name);

/* Whether the catalog knows the library, and the two are known to be of different CUDA majors. */
bool cuda_majors_clash(struct loader *loader, struct object *requester, struct object *library);

/* Whether it stands in for the GPU driver at link time. */
bool object_is_driver_stub(const struct catalog *catalog, const struct object *object);

#endif
