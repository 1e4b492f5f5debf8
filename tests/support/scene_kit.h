/* Wheels that exist only in memory, for the tests of the loader model and the plan. */
#ifndef WHEELFIX_TESTS_SCENE_KIT_H
#define WHEELFIX_TESTS_SCENE_KIT_H

#include "patcher/loader/loader.h"
#include "tests/support/base_kit.h"

#define EACH_CASE(name, cases)                                                                     \
    for (__typeof__(*(cases)) *(name) = (cases); (name) < (cases) + ARRAY_COUNT(cases); (name)++)

/* Either may be NULL. */
#define assert_text(actual, expected) assert_string_equal(or_null(actual), or_null(expected))
const char *or_null(const char *text);

/* The words of `text`, between spaces. NULL and "" have none. */
struct strings words_of(struct arena *arena, const char *text);

/* A wheel with this valid file name and these lines of METADATA, and nothing else. */
struct wheel paper_wheel(struct arena *arena, const char *file_name, const char *metadata);

/* An x86-64 library. It is a module if it is called module.so. */
struct paper_file {
    const char *name;
    const char *needs; /* with spaces between them */
    const char *rpath, *runpath;
    const char *soname; /* NULL for its file name */
    enum scheme scheme;
};

struct paper_scene {
    struct target target;
    struct scene scene;
    struct catalog catalog;
    struct loader loader;
};

/* The scene of one wheel. `files` ends at the first without a name. */
struct paper_scene *paper_scene(struct arena *arena, struct wheel wheel,
                                const struct paper_file *files);

#endif
