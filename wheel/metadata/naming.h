/* The file name that a wheel should have, whatever it is called now. */
#ifndef WHEELFIX_WHEEL_METADATA_NAMING_H
#define WHEELFIX_WHEEL_METADATA_NAMING_H

#include "patcher/base/slice.h"
#include "wheel/metadata/file_name.h"

/* What a wheel says of its own name. */
struct name_evidence {
    const char *dist_info;     /* the folder's name */
    struct slice wheel_text;   /* of WHEEL */
    struct slice variant_text; /* of variant.json; empty if there is none */
};

/* Keeps a valid `file_name`, undoes what browsers and file managers do to one, and otherwise makes
 * a name from the evidence. */
bool wheel_name_choose(struct wheel_name *name, const char *file_name,
                       const struct name_evidence *evidence, struct arena *arena,
                       struct error *err);

#endif
