/* NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM[-VARIANT].whl, and the spelling of distribution names.
 */
#ifndef WHEELFIX_WHEEL_METADATA_FILE_NAME_H
#define WHEELFIX_WHEEL_METADATA_FILE_NAME_H

#include "patcher/base/list.h"

struct wheel_name {
    const char *distribution, *version;
    const char *build; /* NULL if there is none */
    struct strings pythons, abis,
        platforms;            /* each part of the tag, in lower case, split at dots */
    const char *variant;      /* the label of a variant wheel (PEP 825), or NULL */
    const char *tag_spelling; /* the three parts as they were written, or NULL */
};

/* Takes every name that the `packaging` library takes, and variant labels. Since some installers
 * do, it also takes `__` in a project's name, and a version that predates PEP 440. */
bool wheel_name_parse(struct wheel_name *name, const char *file_name, struct arena *arena);

/* Gives back exactly the text that was parsed, if no field has changed. */
char *wheel_name_format(const struct wheel_name *name, struct arena *arena);

/* Each PYTHON-ABI-PLATFORM that the name stands for, once, in the order of its parts. */
struct strings wheel_name_tags(const struct wheel_name *name, struct arena *arena);

/* Whether `text` is fit to be given to a wheel as its build tag, or as its variant label. */
bool wheel_name_is_build_tag(const char *text);
bool wheel_name_is_variant_label(const char *text);

/* Lower case, with each run of `-`, `_` and `.` as one `-` (PEP 503). */
char *distribution_name_normalize(struct arena *arena, const char *name);

/* The same, or NULL unless a requirement could begin with `text` (PEP 508). */
char *distribution_name_read(struct arena *arena, const char *text);

#endif
