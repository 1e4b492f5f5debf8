/* What a wheel's tags promise about the systems that it is installed on. */
#ifndef WHEELFIX_WORLD_WHEEL_TAGS_H
#define WHEELFIX_WORLD_WHEEL_TAGS_H

#include "patcher/world/architecture.h"
#include "wheel/metadata/marker.h"
#include "wheel/wheel.h"

/* The range of Python 3 minors that a wheel with open tags gets twins for. */
enum { OLDEST_PYTHON = 7, FIRST_FREE_THREADED_PYTHON = 13, NEWEST_PYTHON = 16 };

struct platform {
    const struct known_architecture *architecture; /* NULL without a Linux tag */
    bool musl;
    unsigned glibc_minor; /* the oldest glibc 2.x that a tag promises; 0 for no promise */
};

struct platform platform_of_tags(const struct strings *tags);
struct platform wheel_platform(const struct wheel *wheel);

/* The interpreter folders ("python3.11", "python3.13t", "pypy3.9") that it can be installed to.
 * Where the tags leave the version open, `chosen` replaces the default unless it is empty. The
 * result is never empty. */
struct strings wheel_python_folders(const struct wheel *wheel, const struct strings *chosen,
                                    struct arena *arena);

/* Whether an ABI tag says so, as cp311d does. */
bool wheel_is_for_debug_build(const struct wheel *wheel);

/* Whether one environment could hold both. */
bool wheels_can_coexist(const struct wheel *a, const struct wheel *b, struct arena *arena);

/* What markers see under the interpreter of this folder. Either argument may be NULL. */
struct marker_environment python_marker_environment(const char *python_folder,
                                                    const struct known_architecture *architecture,
                                                    struct arena *arena);

#endif
