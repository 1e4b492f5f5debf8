/* Choosing the platform tags of a wheel that is bundled. */
#ifndef WHEELFIX_BUNDLE_RETAG_H
#define WHEELFIX_BUNDLE_RETAG_H

#include "patcher/check/tag_fit.h"

struct tag_goal {
    const struct policy_table *table;
    struct policies candidates;
    /* The one that was asked for, or else the newest: it says which libraries are left to the host.
     * NULL if the wheel has no ELF file to go by. */
    const struct policy *policy;
};

/* Fails if the wheel has a tag of another system, such as Windows or Android. */
bool retag_check_system(const struct model *model, struct error *err);

/* Fails if the tag that was asked for is unknown, or is for another machine or C library. */
bool retag_choose_goal(struct model *model, const struct host *host, struct tag_goal *goal,
                       struct error *err);

/* Reports what keeps the wheel, as its view has it, from the goal. If nothing does and it
 * `is_complete`, adds the edit that gives it its tags. */
void retag_plan(struct model *model, const struct tag_goal *goal, bool is_complete,
                struct findings *findings);

#endif
