/* Who could give a file the library that it asks for, and under which name. */
#ifndef WHEELFIX_RESOLVE_PROVIDERS_H
#define WHEELFIX_RESOLVE_PROVIDERS_H

#include "patcher/resolve/model.h"

/* Starts the name of a subfolder for aliases that only their users may see. */
#define ALIAS_FOLDER "wheelfix-aliases"

enum provider_kind {
    PROVIDER_NONE,
    PROVIDER_FILE,      /* a file has that name */
    PROVIDER_ALIAS,     /* the library is there under another name */
    PROVIDER_AMBIGUOUS, /* several candidates are equal */
};

struct provider {
    enum provider_kind kind;
    /* One library; several if they are rivals, or if the catalog knows several places for it. */
    struct files files;
    const char *host_name; /* for an alias without a file: the name that the host has it by */
};

/* Real files come before the catalog's promises. Among them the requester's own distribution is
 * first, then those that it requires, those of a stack that the catalog knows, and other targets.
 * Only files of its architecture and its stack's major count. */
struct provider provider_find(struct model *model, const struct file *requester, const char *name);

/* The same for a file of exactly that name. */
struct provider provider_find_file(struct model *model, const struct file *requester,
                                   const char *name);

#endif
