/* Holding a wheel, as its view has it, to the policies of the manylinux and musllinux tags. */
#ifndef WHEELFIX_CHECK_TAG_FIT_H
#define WHEELFIX_CHECK_TAG_FIT_H

#include "patcher/catalog/policy.h"
#include "patcher/resolve/model.h"

/* The policies for the wheel's machine and C library, oldest first. Where its tags say neither, its
 * files do. Empty if it has no ELF file for such a machine. */
struct policies tag_candidates(struct model *model, const struct policy_table *table,
                               struct arena *arena);

struct c_libraries {
    bool glibc, musl;
};

/* Those that its files are built for. It may be neither. */
struct c_libraries tag_c_libraries(const struct model *model);

/* What the files ask of the host beyond `policy`: findings of the kinds that end in BEYOND_TAG. A
 * library counts only if `newest`, a later policy, guarantees it. Any other is not the host's to
 * supply under any tag, and the roots report it. */
struct findings tag_obstacles(struct model *model, const struct policy *policy,
                              const struct policy *newest);

/* Whether there are none, or only such as the user has waived. */
bool tag_fits(struct model *model, const struct policy *policy, const struct policy *newest);

/* The oldest of `candidates` that fits, or NULL. musl has no symbol versions, so nothing shows that
 * a file would run on an older one: there it is the oldest that the wheel claims, or the newest. */
const struct policy *tag_oldest_fitting(struct model *model, const struct policies *candidates);

/* The obstacles to the tags that the wheel has. */
struct findings tag_breaches(struct model *model);

/* The best tag that the wheel earns as it is. NULL if it earns none, as when it needs a library
 * that nobody supplies. */
const char *tag_earned(struct model *model);

#endif
