/* Whether a wheel that installs to purelib belongs in platlib. */
#ifndef WHEELFIX_DIAGNOSIS_PURELIB_H
#define WHEELFIX_DIAGNOSIS_PURELIB_H

#include "patcher/loader/loader.h"

enum purelib_verdict {
    PURELIB_IS_RIGHT,
    PURELIB_SHOULD_MOVE,
    PURELIB_TAG_IS_ANY,       /* it holds libraries, but claims to run anywhere */
    PURELIB_WOULD_BE_DIVIDED, /* its .data/purelib would be left behind by part of a package */
};

/* For the wheel of an imagined scene, as it was read. */
enum purelib_verdict purelib_judge(struct loader *loader);

/* A top-level package of the wheel that other wheels install into as well, or NULL. */
const char *purelib_shared_package(struct loader *loader);

#endif
