/* A distribution can hand its functions to other modules as a table of pointers, which leaves no
 * symbol to bind. Its header then puts strings into each user that show which release that was
 * built for. The data is in data/interfaces.tsv. */
#ifndef WHEELFIX_CATALOG_INTERFACES_H
#define WHEELFIX_CATALOG_INTERFACES_H

#include "patcher/base/list.h"

struct interface {
    const char *distribution;
    const char *versions;              /* those that refuse an old build; a specifier */
    const char *any_build, *new_build; /* patterns for strings */
    const char *old_name;              /* what an old build is for, in words */
    const char *old_versions;          /* the releases that take one; a specifier */
    const char *symptom;               /* a part of the exception that an old build raises */
};

struct interfaces {
    LIST_OF(struct interface);
};

struct interfaces interfaces_load(struct arena *arena);

#endif
