/* What is known about libraries beyond their own bytes. The data is in the .tsv files of catalog/,
 * compiled in; docs/catalog.md describes it. Once loaded it is only read, from any thread. */
#ifndef WHEELFIX_LOADER_CATALOG_H
#define WHEELFIX_LOADER_CATALOG_H

#include "patcher/base/list.h"

struct catalog_library {
    const char *name;                  /* may be a pattern */
    unsigned cuda_major;               /* 0 if it is not CUDA's */
    const char *distribution, *folder; /* NULL if no wheel holds it */
    const char *versions;              /* a specifier; "" for any */
};

struct catalog_rows {
    LIST_OF(const struct catalog_library *);
};

enum role {
    ROLE_DRIVER = 1 << 0,
    ROLE_CUDA_RUNTIME = 1 << 1,
    ROLE_NAMES_MAJOR = 1 << 2,
    ROLE_ENTRY_POINT = 1 << 3,
    ROLE_CRASHES_WITHOUT_DRIVER = 1 << 4,
    ROLE_C_LIBRARY = 1 << 5,
    ROLE_COMPILER_RUNTIME = 1 << 6,
    ROLE_MANYLINUX = 1 << 7,
    ROLE_MUSLLINUX = 1 << 8,
};

struct catalog_role {
    const char *name;
    unsigned roles;
};

enum test_kind { TEST_HAS, TEST_IMPORTS, TEST_NEEDS, TEST_BESIDE, TEST_CUDA };

struct catalog_test {
    enum test_kind kind;
    bool negated;
    const char *argument;
};

struct catalog_tests {
    LIST_OF(struct catalog_test);
};

enum name_source { NAME_LITERAL, NAME_FROM_STRINGS, NAME_FROM_CATALOG };

struct catalog_opening {
    bool optional;
    enum name_source source;
    const char *name;
    struct catalog_tests tests;
};

struct catalog_caller {
    const char *name;
    struct catalog_tests tests;
    struct {
        LIST_OF(struct catalog_opening);
    } openings;
};

struct catalog_release {
    unsigned cuda_major, ptx_major;
};

struct catalog {
    struct {
        LIST_OF(struct catalog_library);
    } libraries;
    struct {
        LIST_OF(struct catalog_role);
    } roles;
    struct {
        LIST_OF(struct catalog_caller);
    } callers;
    struct {
        LIST_OF(struct catalog_release);
    } releases;
};

/* Fails only if the compiled-in data is malformed, and then quotes the line. */
bool catalog_load(struct catalog *catalog, struct arena *arena, struct error *err);

/* As fnmatch, but quick to refuse. */
bool catalog_pattern_matches(const char *pattern, const char *name);

/* The `enum role` bits of a library name. */
unsigned catalog_roles(const struct catalog *catalog, const char *name);

bool catalog_knows_library(const struct catalog *catalog, const char *name);

/* The rows that say which wheel holds `name` for a CUDA major, or for any with 0. */
struct catalog_rows catalog_find(const struct catalog *catalog, const char *name,
                                 unsigned cuda_major, struct arena *arena);

/* The names that match `pattern` and that some wheel holds for a CUDA major, newest first. */
struct strings catalog_names(const struct catalog *catalog, const char *pattern,
                             unsigned cuda_major, struct arena *arena);

/* Any row of the distribution, or NULL. */
const struct catalog_library *catalog_find_distribution(const struct catalog *catalog,
                                                        const char *distribution);

/* The CUDA major that a library name or a distribution name settles, or 0. */
unsigned catalog_major_of_library(const struct catalog *catalog, const char *name);
unsigned catalog_major_of_distribution(const struct catalog *catalog, const char *distribution);

/* Whether some wheel installs libraries to this folder of site-packages. */
bool catalog_knows_folder(const struct catalog *catalog, const char *folder);

/* Whether wheels that are installed together both put libraries in, or below, the folder. */
bool catalog_folder_is_shared(const struct catalog *catalog, const char *folder);

/* The versioned driver library that an unversioned name means, or NULL. */
const char *catalog_driver_meant_by(const struct catalog *catalog, const char *name);

#endif
