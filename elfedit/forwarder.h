/* A library without code that stands for another, where a symbolic link cannot be used. */
#ifndef WHEELFIX_ELFEDIT_FORWARDER_H
#define WHEELFIX_ELFEDIT_FORWARDER_H

#include "elfedit/facts.h"
#include "patcher/base/buffer.h"

struct forwarder {
    struct architecture architecture;
    const char *soname;      /* the wanted name */
    const char *needed;      /* the real library's file name */
    const char *rpath;       /* leads to the real library, as DT_RPATH; NULL for none */
    struct strings versions; /* the real library's version definitions */
};

/* Appends the library to the empty `out`. The same description gives the same bytes. */
bool forwarder_generate(const struct forwarder *forwarder, struct buffer *out, struct error *err);

#endif
