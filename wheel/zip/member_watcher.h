/* Someone who is shown the members of an archive while they are inflated for another reason. */
#ifndef WHEELFIX_WHEEL_ZIP_MEMBER_WATCHER_H
#define WHEELFIX_WHEEL_ZIP_MEMBER_WATCHER_H

#include "patcher/base/slice.h"

/* Each member's pieces come in order, one at a time, on any thread. A zeroed watcher is none. */
struct member_watcher {
    void (*show)(void *context, size_t index, uint64_t offset, struct slice piece);
    void *context;
};

#endif
