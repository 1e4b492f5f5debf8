/* One requirement on another distribution (PEP 508), such as `jax[cuda12]>=0.4; extra == "gpu"`. */
#ifndef WHEELFIX_WHEEL_METADATA_REQUIREMENT_H
#define WHEELFIX_WHEEL_METADATA_REQUIREMENT_H

#include "wheel/metadata/marker.h"

/* No string is NULL: an absent part is "". */
struct requirement {
    const char *name;      /* normalised */
    struct strings extras; /* those asked of it, normalised */
    const char *specifier; /* such as "==11.7.99", without spaces or brackets */
    const char *marker, *url;
    const char *text;             /* as written */
    struct strings marker_extras; /* the extras that its marker names, normalised */
};

/* False if `text` is malformed. The result lives in `arena`. */
bool requirement_parse(struct requirement *requirement, const char *text, struct arena *arena);

/* Whether it is installed along with its distribution, when that is asked for with `extra`, which
 * is NULL for none. One whose marker names no extra applies whatever `extra` is. */
enum truth requirement_applies(const struct requirement *requirement,
                               const struct marker_environment *environment, const char *extra);

#endif
