/* Worlds that exist only in memory, for the tests of the loader, the checks and the plan. */
#ifndef WHEELFIX_TESTS_SCENE_KIT_H
#define WHEELFIX_TESTS_SCENE_KIT_H

#include "patcher/resolve/model_start.h"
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

/* An x86-64 library. It is a module if it is called module.so, and a program if it is called
 * program or is a script. */
struct paper_file {
    const char *name;
    const char *needs, *filters, *auxiliaries; /* with spaces between them */
    const char *rpath, *runpath;
    const char *soname; /* NULL for its file name */
    enum scheme scheme;
    bool is_foreign; /* it is for AArch64 instead */
};

/* A disk that has these files, the folders above them, and nothing else. */
struct paper_disk {
    struct disk disk;
    struct files files;
};

/* The model follows `settings`, which a test may set before it checks or plans. */
struct paper_world {
    struct target target;
    struct catalog catalog;
    struct callers callers;
    struct atlas atlas;
    struct settings settings;
    struct model model;

    /* Only in an installed world. A test may change the host before it loads or checks. */
    struct paper_disk disk;
    struct host host;
};

/* The world of one wheel. `files` ends at the first without a name. */
struct paper_world *paper_world(struct arena *arena, struct wheel wheel,
                                const struct paper_file *files);

#define PAPER_SITE "/env/lib/python3.11/site-packages"

/* The world of PAPER_SITE, with one distribution, on a glibc 2.36 host that has no ld.so.cache and
 * whose default folders are /lib and /usr/lib. A name that starts with a slash is the host's. */
struct paper_world *paper_installed_world(struct arena *arena, const struct paper_file *files);

/* The file that was given this name. */
const struct file *paper_find(const struct paper_world *paper, const char *name);

/* The names of the finding's subjects, with spaces between them. */
const char *subjects_of(struct arena *arena, const struct finding *finding);

#endif
