/* Whether a wheel that installs to purelib belongs in platlib. */
#ifndef WHEELFIX_CHECK_PURELIB_H
#define WHEELFIX_CHECK_PURELIB_H

#include "patcher/resolve/model.h"

enum purelib_verdict {
    PURELIB_IS_RIGHT,
    PURELIB_SHOULD_MOVE,
    PURELIB_TAG_IS_ANY,       /* it holds libraries, but claims to run anywhere */
    PURELIB_WOULD_BE_DIVIDED, /* its .data/purelib would be left behind by part of a package */
};

/* For the wheel of a wheel's world, as it was read. */
enum purelib_verdict purelib_judge(struct model *model);

/* A top-level package of the wheel that other wheels install into as well, or NULL. */
const char *purelib_shared_package(struct model *model);

#endif
