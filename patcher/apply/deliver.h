/* Handing products to the writer that suits their target. */
#ifndef WHEELFIX_APPLY_DELIVER_H
#define WHEELFIX_APPLY_DELIVER_H

#include "patcher/apply/products.h"
#include "wheel/packed_files.h"

struct delivery {
    bool dry_run; /* check what can be checked, and write nothing */
    bool force;
    const char *build_tag;        /* or NULL */
    int64_t timestamp;            /* of new members; 0 for the wheel's own */
    const int *compression_level; /* or NULL */
    struct packed_files *packed;  /* NULL unless the run has several wheels */
    const struct workers *workers;
};

/* Writes the wheel of a wheel's world to `output`, creating its folder. The input stays, unless
 * that is its own path. `*changed` says whether the bytes differ, and is all that is worked out if
 * `output` is NULL. */
bool deliver_wheel(const struct delivery *delivery, const struct products *products,
                   const char *output, bool *changed, struct error *err);

/* Changes the target's files in place. The caller holds the lock on its root. */
bool deliver_in_place(const struct delivery *delivery, const struct target *target,
                      const struct products *products, bool *changed, struct error *err);

/* Fails for a target that a link leads to, outside what the user named, unless `force` is set. */
bool deliver_may_undo(const struct target *target, bool force, struct error *err);

#endif
