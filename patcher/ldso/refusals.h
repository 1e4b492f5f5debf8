/* The ways in which a loader refuses a file that it has found, apart from its symbols and their
 * versions. A refusal fails the whole load. */
#ifndef WHEELFIX_LDSO_REFUSALS_H
#define WHEELFIX_LDSO_REFUSALS_H

#include "patcher/ldso/binding.h"

enum refusal_kind {
    REFUSAL_NONE,
    REFUSAL_HEADER,           /* see `flaw` in its facts */
    REFUSAL_SYSTEM,           /* the root's header names another operating system */
    REFUSAL_NO_OPEN,          /* DF_1_NOOPEN */
    REFUSAL_PROCESSOR,        /* it needs x86-64 level `wanted`, and the host has `offered` */
    REFUSAL_UNMARKED_RELR,    /* DT_RELR without the version that announces it */
    REFUSAL_NO_VERSION_TABLE, /* `requester` asks it for versioned symbols */
    REFUSAL_STATIC_TLS,       /* it needs `wanted` bytes of the reserve, and `offered` are left */
    REFUSAL_TLS_ALIGNMENT, /* its static TLS is aligned to `wanted`, and the reserve to `offered` */
};

struct refusal {
    enum refusal_kind kind;
    const struct file *file, *requester;
    unsigned wanted, offered;
};

/* The first refusal of the load. It takes the load's static TLS from the process's reserve. */
struct refusal refusal_find(struct binder *binder, struct process *process, const struct load *load,
                            const struct binding *binding);

#endif
