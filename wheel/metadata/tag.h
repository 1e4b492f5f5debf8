/* The parts of a compatibility tag such as cp311-cp311-manylinux_2_28_x86_64, in lower case. No
 * number that comes from here is above TAG_NUMBER_LIMIT, so a caller may count up to it. */
#ifndef WHEELFIX_WHEEL_METADATA_TAG_H
#define WHEELFIX_WHEEL_METADATA_TAG_H

#include <stdbool.h>

enum { TAG_NUMBER_LIMIT = 999 };

struct python_tag {
    char implementation[16]; /* "py" for any, "cp", "pp", "graalpy" */
    unsigned major, minor;
    bool has_minor;
};

/* Reads "py3", "cp311" or "cp3_11". False for any other form, and past the limit. */
bool python_tag_parse(const char *tag, struct python_tag *out);

enum platform_kind {
    PLATFORM_OTHER,
    PLATFORM_ANY,
    PLATFORM_LINUX,
    PLATFORM_MANYLINUX,
    PLATFORM_MUSLLINUX
};

struct platform_tag {
    enum platform_kind kind;
    unsigned major, minor; /* of glibc or musl: 2 and 17 for manylinux2014; else 0 */
    const char *machine;   /* the end of the tag, such as "x86_64"; NULL unless it is for Linux */
};

/* Always fills `out`. False if the kind is PLATFORM_OTHER, as it is past the limit. */
bool platform_tag_parse(const char *tag, struct platform_tag *out);

#endif
