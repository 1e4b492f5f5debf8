/* What is known about libraries beyond their own bytes. The data is in the .tsv files of data/,
 * compiled in; docs/contributing/catalog.md describes it. Once loaded it is only read, from any
 * thread. */
#ifndef WHEELFIX_CATALOG_CATALOG_H
#define WHEELFIX_CATALOG_CATALOG_H

#include <stdint.h>

#include "patcher/base/error.h"
#include "patcher/base/list.h"
#include "patcher/base/map.h"

struct stack_major {
    unsigned major, device_code_major;
};

/* A vendor's family of libraries, which comes in majors that must not be mixed. */
struct stack {
    const char *id, *name, *vendor;
    const char *driver;   /* the library that only the host can supply, or NULL */
    struct strings marks; /* what precedes the major in the name of a distribution */
    const char *toolkit;  /* what precedes it in the folder of a toolkit, or NULL */
    struct {
        LIST_OF(struct stack_major);
    } majors;
};

/* A major is 0 where it is unknown, or does not matter. */
struct stack_release {
    const struct stack *stack;
    unsigned major;
};

struct catalog_library {
    const char *name;          /* may be a pattern, after its ".so" */
    const struct stack *stack; /* or NULL */
    unsigned major;
    const char *distribution, *folder; /* NULL if no wheel holds it */
    const char *versions;              /* a specifier; "" for any */
    bool is_confirmed;                 /* it was read from a real wheel */
};

struct catalog_rows {
    LIST_OF(const struct catalog_library *);
};

enum role {
    ROLE_DRIVER = 1 << 0,
    ROLE_RUNTIME = 1 << 1,
    ROLE_NAMES_MAJOR = 1 << 2,
    ROLE_ENTRY_POINT = 1 << 3,
    ROLE_CRASHES_WITHOUT_DRIVER = 1 << 4,
    ROLE_C_LIBRARY = 1 << 5,
    ROLE_COMPILER_RUNTIME = 1 << 6,
    ROLE_MANYLINUX = 1 << 7,
    ROLE_MUSLLINUX = 1 << 8,
    ROLE_HOST_ONLY = 1 << 9,
    ROLE_MPI = 1 << 10,
    ROLE_OPENS_FOR_PYTHON = 1 << 11,
};

struct catalog_role {
    const char *name;
    unsigned roles;
    const struct stack *stack;
};

enum test_kind { TEST_HAS, TEST_IMPORTS, TEST_NEEDS, TEST_BESIDE, TEST_MAJOR };

struct catalog_test {
    enum test_kind kind;
    bool negated;
    const char *argument;
    const struct stack *stack; /* with TEST_MAJOR */
};

struct catalog_tests {
    LIST_OF(struct catalog_test);
};

enum name_source { NAME_LITERAL, NAME_FROM_STRINGS, NAME_FROM_CATALOG };

struct catalog_call {
    bool optional;
    enum name_source source;
    const char *name;
    struct catalog_tests tests;
};

/* A kind of file that calls dlopen. */
struct catalog_caller {
    const char *name;
    struct catalog_tests tests;
    struct {
        LIST_OF(struct catalog_call);
    } calls;
};

/* `by_start` files a row under this many characters of its name. */
enum { CATALOG_START_LENGTH = 6 };

struct catalog {
    struct {
        LIST_OF(struct stack *);
    } stacks;
    struct catalog_rows libraries;
    struct {
        LIST_OF(struct catalog_role);
    } roles;
    struct {
        LIST_OF(struct catalog_caller);
    } callers;
    struct map by_stem, by_start, by_distribution; /* to `struct catalog_rows` */
};

/* A table in the folder `overrides`, which may be NULL, replaces the compiled-in one of its name.
 * Fails if a table is malformed, and then quotes the line. */
bool catalog_load(struct catalog *catalog, const char *overrides, struct arena *arena,
                  struct error *err);

/* As fnmatch, but quick to refuse. */
bool catalog_pattern_matches(const char *pattern, const char *name);

/* The `enum role` bits of a library name. */
unsigned catalog_roles(const struct catalog *catalog, const char *name);

bool catalog_knows_library(const struct catalog *catalog, const char *name);

/* The stack of the library under any version, or NULL. `name` may end in a pattern. */
const struct stack *catalog_stack_of(const struct catalog *catalog, const char *name);

/* The rows that say which wheel holds `name` for a major of its stack, or for any with 0. */
struct catalog_rows catalog_find(const struct catalog *catalog, const char *name, unsigned major,
                                 struct arena *arena);

/* The names that match `pattern` and that some wheel holds for a major, newest first. */
struct strings catalog_names(const struct catalog *catalog, const char *pattern, unsigned major,
                             struct arena *arena);

/* The same for the versioned forms of `name`. Empty unless it ends in ".so". */
struct strings catalog_versioned_names(const struct catalog *catalog, const char *name,
                                       unsigned major, struct arena *arena);

bool catalog_knows_distribution(const struct catalog *catalog, const char *distribution);

/* Whether its libraries belong to a stack. */
bool catalog_distribution_has_stack(const struct catalog *catalog, const char *distribution);

/* The major of `stack` that a library name or a distribution name settles, or 0. */
unsigned catalog_major_of_library(const struct catalog *catalog, const struct stack *stack,
                                  const char *name);
unsigned catalog_major_of_distribution(const struct catalog *catalog, const struct stack *stack,
                                       const char *distribution);

/* Whether some wheel installs libraries to this folder of site-packages. */
bool catalog_knows_folder(const struct catalog *catalog, const char *folder);

/* Whether wheels that are installed together both put libraries in, or below, the folder. */
bool catalog_folder_is_shared(const struct catalog *catalog, const char *folder);

/* The versioned driver library that an unversioned name means, or NULL. */
const char *catalog_driver_meant_by(const struct catalog *catalog, const char *name);

#endif
