/* Parsing the compiled-in tables. The questions about them are in catalog_query.c. */
#include "patcher/loader/catalog.h"

#include <stdlib.h>

#include "patcher/base/text.h"

static const unsigned char LIBRARIES[] = {
#include "patcher/loader/catalog/libraries.inc"
    0};
static const unsigned char ROLES[] = {
#include "patcher/loader/catalog/roles.inc"
    0};
static const unsigned char CALLERS[] = {
#include "patcher/loader/catalog/callers.inc"
    0};
static const unsigned char RELEASES[] = {
#include "patcher/loader/catalog/cuda.inc"
    0};

typedef bool row_parser(struct catalog *catalog, const struct strings *fields, struct arena *arena);

static unsigned number(const char *field)
{
    return (unsigned)strtoul(field, NULL, 10);
}

static const char *unless_dash(const char *field)
{
    return text_equal(field, "-") ? NULL : field;
}

static bool parse_library(struct catalog *catalog, const struct strings *fields,
                          struct arena *arena)
{
    if (fields->count != 5 && fields->count != 6)
        return false;
    struct catalog_library library = {.name = fields->items[0],
                                      .cuda_major = number(fields->items[1]),
                                      .distribution = unless_dash(fields->items[2]),
                                      .folder = unless_dash(fields->items[3]),
                                      .versions = fields->count == 6 ? fields->items[5] : ""};
    LIST_PUSH(arena, &catalog->libraries, library);
    return !library.distribution == !library.folder;
}

static unsigned role_named(const char *word)
{
    static const struct catalog_role known[] = {
        {"driver", ROLE_DRIVER},
        {"cuda-runtime", ROLE_CUDA_RUNTIME},
        {"names-major", ROLE_NAMES_MAJOR},
        {"entry-point", ROLE_ENTRY_POINT},
        {"crashes-without-driver", ROLE_CRASHES_WITHOUT_DRIVER},
        {"c-library", ROLE_C_LIBRARY},
        {"compiler-runtime", ROLE_COMPILER_RUNTIME},
        {"manylinux", ROLE_MANYLINUX},
        {"musllinux", ROLE_MUSLLINUX},
    };
    for (size_t i = 0; i < ARRAY_COUNT(known); i++)
        if (text_equal(word, known[i].name))
            return known[i].roles;
    return 0;
}

static bool parse_role(struct catalog *catalog, const struct strings *fields, struct arena *arena)
{
    if (fields->count != 2)
        return false;
    struct catalog_role role = {.name = fields->items[0]};
    struct strings words = strings_split(arena, fields->items[1], ' ');
    LIST_EACH (word, &words) {
        if (!role_named(*word))
            return false;
        role.roles |= role_named(*word);
    }
    LIST_PUSH(arena, &catalog->roles, role);
    return true;
}

static bool parse_test(struct catalog_tests *tests, const char *word, struct arena *arena)
{
    static const struct catalog_test known[] = {
        {TEST_HAS, false, "has:"},         {TEST_HAS, true, "lacks:"},
        {TEST_IMPORTS, false, "imports:"}, {TEST_IMPORTS, true, "not-imports:"},
        {TEST_NEEDS, false, "needs:"},     {TEST_NEEDS, true, "not-needs:"},
        {TEST_CUDA, false, "cuda:"},       {TEST_CUDA, true, "not-cuda:"},
        {TEST_BESIDE, false, "beside:"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(known); i++) {
        struct catalog_test test = known[i];
        test.argument = text_after(word, test.argument);
        if (test.argument) {
            LIST_PUSH(arena, tests, test);
            return true;
        }
    }
    return false;
}

static bool parse_caller(struct catalog *catalog, const struct strings *fields, struct arena *arena)
{
    if (fields->count != 2 && fields->count != 3)
        return false;
    const char *kind = fields->items[0];
    const char *name = fields->items[1];
    struct catalog_tests tests = {0};
    struct strings words = strings_split(arena, fields->count == 3 ? fields->items[2] : NULL, ' ');
    LIST_EACH (word, &words)
        if (!parse_test(&tests, *word, arena))
            return false;
    if (text_equal(kind, "caller")) {
        LIST_PUSH(arena, &catalog->callers, (struct catalog_caller){.name = name, .tests = tests});
        return true;
    }

    struct catalog_opening opening = {text_equal(kind, "optional"), NAME_LITERAL, name, tests};
    if (catalog->callers.count == 0 || (!opening.optional && !text_equal(kind, "required")))
        return false;
    if (text_starts(name, "string:") || text_starts(name, "catalog:")) {
        opening.source = text_starts(name, "string:") ? NAME_FROM_STRINGS : NAME_FROM_CATALOG;
        opening.name = strchr(name, ':') + 1;
    }
    struct catalog_caller *caller = &catalog->callers.items[catalog->callers.count - 1];
    LIST_PUSH(arena, &caller->openings, opening);
    return true;
}

static bool parse_release(struct catalog *catalog, const struct strings *fields,
                          struct arena *arena)
{
    if (fields->count != 2)
        return false;
    struct catalog_release release = {number(fields->items[0]), number(fields->items[1])};
    LIST_PUSH(arena, &catalog->releases, release);
    return release.cuda_major && release.ptx_major;
}

static bool parse_table(struct catalog *catalog, const unsigned char *text, row_parser *parse,
                        struct arena *arena, struct error *err)
{
    struct strings lines = strings_split(arena, (const char *)text, '\n');
    LIST_EACH (line, &lines) {
        struct strings fields = strings_split(arena, *line, '\t');
        if (**line && **line != '#' && !parse(catalog, &fields, arena))
            return error_set(
                err, "the built-in catalog has a malformed line (columns end with tabs): %s",
                *line);
    }
    return true;
}

bool catalog_load(struct catalog *catalog, struct arena *arena, struct error *err)
{
    *catalog = (struct catalog){0};
    return parse_table(catalog, LIBRARIES, parse_library, arena, err)
        && parse_table(catalog, ROLES, parse_role, arena, err)
        && parse_table(catalog, CALLERS, parse_caller, arena, err)
        && parse_table(catalog, RELEASES, parse_release, arena, err);
}
