/* --bundle: the first edits of a wheel's plan. They add the build machine's libraries, make the
 * files ask for those, and give the wheel its tag. The ordinary repair then starts from that view.
 * docs/bundling.md has the rules. */
#ifndef WHEELFIX_BUNDLE_BUNDLE_H
#define WHEELFIX_BUNDLE_BUNDLE_H

#include "patcher/base/workers.h"
#include "patcher/bundle/build_machine.h"
#include "patcher/bundle/real_loads.h"
#include "patcher/resolve/supply.h"

/* A library that the wheel needs and does not get a copy of. */
struct left_out {
    const char *name;
    enum supply_kind why;
    const char *distribution; /* with SUPPLY_WHEEL */
};

/* What the plan itself does not show. */
struct bundle {
    struct {
        LIST_OF(struct left_out);
    } left_out;
    const struct policy *policy; /* that was aimed at; NULL for a pure wheel */
};

struct bundle_request {
    const struct settings
        *settings; /* the model gets a copy, with what is learnt about the wheel */
    struct build_machine *machine;
    const struct workers *workers;
    const struct real_loads *real_loads; /* empty without --import */
};

/* Extends the empty plan of a wheel's model. What stands in the way goes into `findings`. Fails if
 * the wheel or the wanted tag is for another system, or a file cannot be read or added. The results
 * live in the model's arena. */
bool bundle_plan(struct model *model, const struct bundle_request *request, struct bundle *bundle,
                 struct findings *findings, struct error *err);

/* --add-requirements: adds the line that each finding about a lacking requirement asks for, and
 * marks that finding as fixed. */
void bundle_add_requirements(struct model *model, struct findings *findings);

#endif
