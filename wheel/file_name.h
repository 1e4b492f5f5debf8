/* NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl, and the spelling of distribution names. */
#ifndef WHEELFIX_WHEEL_FILE_NAME_H
#define WHEELFIX_WHEEL_FILE_NAME_H

#include "patcher/base/list.h"

struct wheel_name {
    const char *distribution, *version;
    const char *build;                       /* NULL if there is none */
    struct strings pythons, abis, platforms; /* each part of the tag, split at its dots */
};

/* False if installers would refuse `file_name`, which has no folder. */
bool wheel_name_parse(struct wheel_name *name, const char *file_name, struct arena *arena);

/* Gives back exactly the text that was parsed, if no field has changed. */
char *wheel_name_format(const struct wheel_name *name, struct arena *arena);

bool wheel_name_is_build_tag(const char *text);

/* Lower case, with each run of `-`, `_` and `.` as one `-` (PEP 503). */
char *distribution_name_normalize(struct arena *arena, const char *name);

#endif
