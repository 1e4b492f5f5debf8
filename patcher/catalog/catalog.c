/* Parsing the tables. The questions about them are in catalog_query.c. */
#include "patcher/catalog/catalog.h"

#include <stdlib.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/library_name.h"
#include "patcher/catalog/table.h"

enum { TABLE_SIZE_LIMIT = 16 << 20 };

static const unsigned char STACKS[] = {
#include "patcher/catalog/data/stacks.inc"
    0};
static const unsigned char LIBRARIES[] = {
#include "patcher/catalog/data/libraries.inc"
    0};
static const unsigned char ROLES[] = {
#include "patcher/catalog/data/roles.inc"
    0};
static const unsigned char CALLERS[] = {
#include "patcher/catalog/data/callers.inc"
    0};

static unsigned number(const char *field)
{
    return (unsigned)strtoul(field, NULL, 10);
}

/* The stack whose id is `text`, up to any colon. */
static const struct stack *stack_named(const struct catalog *catalog, const char *text)
{
    LIST_EACH (stack, &catalog->stacks) {
        const char *rest = text_after(text, (*stack)->id);
        if (rest && (!*rest || *rest == ':'))
            return *stack;
    }
    return NULL;
}

static bool is_line(const struct strings *fields, const char *kind, size_t values)
{
    return text_equal(fields->items[0], kind) && fields->count == values + 1;
}

static bool parse_stack(void *context, const struct strings *fields, struct arena *arena)
{
    struct catalog *catalog = context;
    const char *const *values = fields->items + 1;
    if (is_line(fields, "stack", 3)) {
        struct stack *stack = ARENA_NEW(arena, struct stack);
        *stack = (struct stack){.id = values[0], .name = values[1], .vendor = values[2]};
        LIST_PUSH(arena, &catalog->stacks, stack);
        return true;
    }
    if (catalog->stacks.count == 0)
        return false;
    struct stack *stack = catalog->stacks.items[catalog->stacks.count - 1];
    if (is_line(fields, "driver", 1)) {
        stack->driver = values[0];
    } else if (is_line(fields, "mark", 1)) {
        LIST_PUSH(arena, &stack->marks, values[0]);
    } else if (is_line(fields, "toolkit", 1)) {
        stack->toolkit = values[0];
    } else if ((is_line(fields, "major", 1) || is_line(fields, "major", 2)) && number(values[0])) {
        LIST_PUSH(
            arena, &stack->majors,
            (struct stack_major){number(values[0]), fields->count == 3 ? number(values[1]) : 0});
    } else {
        return false;
    }
    return true;
}

static void index_row(struct map *index, const char *key, const struct catalog_library *row,
                      struct arena *arena)
{
    struct catalog_rows *rows = map_ensure(arena, index, key, sizeof *rows);
    LIST_PUSH(arena, rows, row);
}

static bool parse_library(void *context, const struct strings *fields, struct arena *arena)
{
    struct catalog *catalog = context;
    if (fields->count != 5 && fields->count != 6)
        return false;
    const char *release = table_optional(fields->items[1]);
    const char *colon = release ? strchr(release, ':') : NULL;
    struct catalog_library *row = ARENA_NEW(arena, struct catalog_library);
    *row = (struct catalog_library){.name = fields->items[0],
                                    .stack = colon ? stack_named(catalog, release) : NULL,
                                    .major = colon ? number(colon + 1) : 0,
                                    .distribution = table_optional(fields->items[2]),
                                    .folder = table_optional(fields->items[3]),
                                    .is_confirmed = text_equal(fields->items[4], "wheel"),
                                    .versions = fields->count == 6 ? fields->items[5] : ""};
    const char *stem = arena_substring(arena, row->name, library_name_stem_length(row->name));
    LIST_PUSH(arena, &catalog->libraries, row);
    index_row(&catalog->by_stem, stem, row, arena);
    index_row(&catalog->by_start,
              arena_substring(arena, row->name, strnlen(row->name, CATALOG_START_LENGTH)), row,
              arena);
    if (row->distribution)
        index_row(&catalog->by_distribution, row->distribution, row, arena);
    return !row->distribution == !row->folder && !release == !row->stack && !strpbrk(stem, "*?[");
}

static unsigned role_named(const char *word)
{
    static const struct {
        const char *word;
        unsigned role;
    } known[] = {
        {"driver", ROLE_DRIVER},
        {"runtime", ROLE_RUNTIME},
        {"names-major", ROLE_NAMES_MAJOR},
        {"entry-point", ROLE_ENTRY_POINT},
        {"crashes-without-driver", ROLE_CRASHES_WITHOUT_DRIVER},
        {"c-library", ROLE_C_LIBRARY},
        {"compiler-runtime", ROLE_COMPILER_RUNTIME},
        {"manylinux", ROLE_MANYLINUX},
        {"musllinux", ROLE_MUSLLINUX},
        {"host-only", ROLE_HOST_ONLY},
        {"mpi", ROLE_MPI},
        {"opens-for-python", ROLE_OPENS_FOR_PYTHON},
    };
    for (size_t i = 0; i < ARRAY_COUNT(known); i++)
        if (text_equal(word, known[i].word))
            return known[i].role;
    return 0;
}

static bool parse_role(void *context, const struct strings *fields, struct arena *arena)
{
    const unsigned of_a_stack =
        ROLE_DRIVER | ROLE_RUNTIME | ROLE_NAMES_MAJOR | ROLE_CRASHES_WITHOUT_DRIVER;
    struct catalog *catalog = context;
    if (fields->count != 2 && fields->count != 3)
        return false;
    struct catalog_role role = {.name = fields->items[0],
                                .stack = fields->count == 3 ? stack_named(catalog, fields->items[2])
                                                            : NULL};
    struct strings words = strings_split(arena, fields->items[1], ' ');
    LIST_EACH (word, &words) {
        if (!role_named(*word))
            return false;
        role.roles |= role_named(*word);
    }
    LIST_PUSH(arena, &catalog->roles, role);
    return role.stack || (fields->count == 2 && !(role.roles & of_a_stack));
}

static bool parse_test(const struct catalog *catalog, struct catalog_test *test, const char *word)
{
    static const struct {
        const char *start;
        enum test_kind kind;
        bool negated;
    } known[] = {
        {"has:", TEST_HAS, false},         {"lacks:", TEST_HAS, true},
        {"imports:", TEST_IMPORTS, false}, {"not-imports:", TEST_IMPORTS, true},
        {"needs:", TEST_NEEDS, false},     {"not-needs:", TEST_NEEDS, true},
        {"beside:", TEST_BESIDE, false},
    };
    const char *colon = strchr(word, ':');
    if (!colon)
        return false;
    for (size_t i = 0; i < ARRAY_COUNT(known); i++) {
        if (text_starts(word, known[i].start)) {
            *test = (struct catalog_test){known[i].kind, known[i].negated, colon + 1, NULL};
            return true;
        }
    }
    const char *id = text_after(word, "not-");
    *test = (struct catalog_test){TEST_MAJOR, id != NULL, colon + 1,
                                  stack_named(catalog, id ? id : word)};
    return test->stack != NULL;
}

static bool parse_caller(void *context, const struct strings *fields, struct arena *arena)
{
    struct catalog *catalog = context;
    if (fields->count != 2 && fields->count != 3)
        return false;
    const char *kind = fields->items[0];
    const char *name = fields->items[1];
    struct catalog_tests tests = {0};
    struct strings words = strings_split(arena, fields->count == 3 ? fields->items[2] : NULL, ' ');
    LIST_EACH (word, &words) {
        struct catalog_test test;
        if (!parse_test(catalog, &test, *word))
            return false;
        LIST_PUSH(arena, &tests, test);
    }
    if (text_equal(kind, "caller")) {
        LIST_PUSH(arena, &catalog->callers, (struct catalog_caller){.name = name, .tests = tests});
        return true;
    }

    struct catalog_call call = {text_equal(kind, "optional"), NAME_LITERAL, name, tests};
    if (catalog->callers.count == 0 || (!call.optional && !text_equal(kind, "required")))
        return false;
    if (text_starts(name, "string:") || text_starts(name, "catalog:")) {
        call.source = text_starts(name, "string:") ? NAME_FROM_STRINGS : NAME_FROM_CATALOG;
        call.name = strchr(name, ':') + 1;
    }
    struct catalog_caller *caller = &catalog->callers.items[catalog->callers.count - 1];
    LIST_PUSH(arena, &caller->calls, call);
    return true;
}

static bool parse_override(struct catalog *catalog, const char *path, table_row_parser *parse,
                           struct arena *arena, struct error *err)
{
    struct buffer text = {0};
    bool ok = file_read_all(path, TABLE_SIZE_LIMIT, &text, err)
           && (table_parse(buffer_text(&text), parse, catalog, arena, err)
               || error_prefix(err, "%s", path));
    buffer_release(&text);
    return ok;
}

bool catalog_load(struct catalog *catalog, const char *overrides, struct arena *arena,
                  struct error *err)
{
    static const struct {
        const char *name;
        const unsigned char *text;
        table_row_parser *parse;
    } tables[] = {
        {"stacks.tsv", STACKS, parse_stack},
        {"libraries.tsv", LIBRARIES, parse_library},
        {"roles.tsv", ROLES, parse_role},
        {"callers.tsv", CALLERS, parse_caller},
    };
    *catalog = (struct catalog){0};
    if (overrides && !folder_exists(overrides))
        return error_set(err, "%s: not a folder of catalog tables", overrides);
    for (size_t i = 0; i < ARRAY_COUNT(tables); i++) {
        const char *path = overrides ? path_join(arena, overrides, tables[i].name) : NULL;
        if (!(path && file_exists(path) ? parse_override(catalog, path, tables[i].parse, arena, err)
                                        : table_parse((const char *)tables[i].text, tables[i].parse,
                                                      catalog, arena, err)))
            return false;
    }
    return true;
}
