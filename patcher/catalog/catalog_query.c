/* The questions that catalog.h lets one ask of the tables. */
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/catalog/catalog.h"
#include "patcher/catalog/library_name.h"

static const struct catalog_rows NO_ROWS;

bool catalog_pattern_matches(const char *pattern, const char *name)
{
    for (;; pattern++, name++) {
        if (*pattern == '*' || *pattern == '?' || *pattern == '[' || *pattern == '\\')
            return fnmatch(pattern, name, FNM_PATHNAME) == 0;
        if (*pattern != *name || !*name)
            return *pattern == *name;
    }
}

static const struct catalog_role *role_of(const struct catalog *catalog, const char *name)
{
    LIST_EACH (role, &catalog->roles)
        if (catalog_pattern_matches(role->name, name))
            return role;
    return NULL;
}

unsigned catalog_roles(const struct catalog *catalog, const char *name)
{
    const struct catalog_role *role = role_of(catalog, name);
    return role ? role->roles : 0;
}

/* The rows for any version of the library. A pattern with a wildcard in its stem may fit any. */
static const struct catalog_rows *rows_like(const struct catalog *catalog, const char *name)
{
    char stem[NAME_MAX + 1] = "";
    strncat(stem, name, MIN_OF(library_name_stem_length(name), (size_t)NAME_MAX));
    if (strpbrk(stem, "*?["))
        return &catalog->libraries;
    const struct catalog_rows *rows = map_get(&catalog->by_stem, stem);
    return rows ? rows : &NO_ROWS;
}

bool catalog_knows_library(const struct catalog *catalog, const char *name)
{
    const struct catalog_rows *rows = rows_like(catalog, name);
    LIST_EACH (row, rows)
        if (catalog_pattern_matches((*row)->name, name))
            return true;
    return false;
}

const struct stack *catalog_stack_of(const struct catalog *catalog, const char *name)
{
    const struct catalog_rows *rows = rows_like(catalog, name);
    LIST_EACH (row, rows)
        if (rows != &catalog->libraries || catalog_pattern_matches(name, (*row)->name))
            return (*row)->stack;
    const struct catalog_role *role = role_of(catalog, name);
    return role ? role->stack : NULL;
}

static bool serves(const struct catalog_library *row, unsigned major)
{
    return row->distribution && (!major || !row->major || row->major == major);
}

struct catalog_rows catalog_find(const struct catalog *catalog, const char *name, unsigned major,
                                 struct arena *arena)
{
    struct catalog_rows found = {0};
    const struct catalog_rows *rows = rows_like(catalog, name);
    LIST_EACH (row, rows)
        if (serves(*row, major) && catalog_pattern_matches((*row)->name, name))
            LIST_PUSH(arena, &found, *row);
    return found;
}

static int compare_newest_first(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)right, *(const char *const *)left);
}

/* The rows whose names may fit. A package's every string may be asked about, so few must remain. */
static const struct catalog_rows *rows_fitting(const struct catalog *catalog, const char *pattern)
{
    const struct catalog_rows *rows = rows_like(catalog, pattern);
    if (rows != &catalog->libraries || strcspn(pattern, "*?[\\") < CATALOG_START_LENGTH)
        return rows;
    char start[CATALOG_START_LENGTH + 1] = "";
    strncat(start, pattern, CATALOG_START_LENGTH);
    rows = map_get(&catalog->by_start, start);
    return rows ? rows : &NO_ROWS;
}

struct strings catalog_names(const struct catalog *catalog, const char *pattern, unsigned major,
                             struct arena *arena)
{
    struct strings names = {0};
    const struct catalog_rows *rows = rows_fitting(catalog, pattern);
    LIST_EACH (row, rows)
        if (catalog_pattern_matches(pattern, (*row)->name) && serves(*row, major)
            && !strchr((*row)->name, '*'))
            strings_add_once(arena, &names, (*row)->name);
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, compare_newest_first);
    return names;
}

struct strings catalog_versioned_names(const struct catalog *catalog, const char *name,
                                       unsigned major, struct arena *arena)
{
    if (!text_ends(name, ".so") || rows_like(catalog, name)->count == 0)
        return (struct strings){0};
    return catalog_names(catalog, arena_printf(arena, "%s.[0-9]*", name), major, arena);
}

bool catalog_distribution_has_stack(const struct catalog *catalog, const char *distribution)
{
    const struct catalog_rows *rows = map_get(&catalog->by_distribution, distribution);
    return rows && rows->items[0]->stack;
}

bool catalog_knows_distribution(const struct catalog *catalog, const char *distribution)
{
    return map_get(&catalog->by_distribution, distribution) != NULL;
}

unsigned catalog_major_of_library(const struct catalog *catalog, const struct stack *stack,
                                  const char *name)
{
    const struct catalog_role *role = role_of(catalog, name);
    if (role && role->roles & ROLE_NAMES_MAJOR)
        return role->stack == stack ? library_name_major(name) : 0;
    unsigned major = 0;
    const struct catalog_rows *rows =
        library_name_version(name) ? rows_like(catalog, name) : &NO_ROWS;
    LIST_EACH (row, rows) {
        if ((*row)->stack != stack || !catalog_pattern_matches((*row)->name, name))
            continue;
        if (major && major != (*row)->major)
            return 0;
        major = (*row)->major;
    }
    return major;
}

static unsigned major_after_mark(const struct stack *stack, const char *word)
{
    LIST_EACH (mark, &stack->marks) {
        const char *digits = text_after(word, *mark);
        unsigned long major = digits && text_is_digit(*digits) ? strtoul(digits, NULL, 10) : 0;
        LIST_EACH (known, &stack->majors)
            if (known->major == major)
                return known->major;
    }
    return 0;
}

unsigned catalog_major_of_distribution(const struct catalog *catalog, const struct stack *stack,
                                       const char *distribution)
{
    /* A name without a mark can span several majors. */
    unsigned major = 0;
    const struct catalog_rows *rows = map_get(&catalog->by_distribution, distribution);
    LIST_EACH (row, rows ? rows : &NO_ROWS) {
        if ((*row)->stack != stack)
            continue;
        if (major && major != (*row)->major)
            return 0;
        major = (*row)->major;
    }
    for (const char *dash = distribution; !major && (dash = strchr(dash, '-'));)
        major = major_after_mark(stack, ++dash);
    return major;
}

bool catalog_knows_folder(const struct catalog *catalog, const char *folder)
{
    LIST_EACH (row, &catalog->libraries)
        if (text_equal((*row)->folder, folder))
            return true;
    return false;
}

static bool installs_under(const struct catalog_library *row, const char *folder)
{
    return row->folder && path_inside(folder, row->folder);
}

bool catalog_folder_is_shared(const struct catalog *catalog, const char *folder)
{
    LIST_EACH (first, &catalog->libraries) {
        if (!installs_under(*first, folder))
            continue;
        LIST_EACH (second, &catalog->libraries)
            if ((*second)->stack == (*first)->stack && (*second)->major == (*first)->major
                && installs_under(*second, folder)
                && !text_equal((*first)->distribution, (*second)->distribution))
                return true;
    }
    return false;
}

const char *catalog_driver_meant_by(const struct catalog *catalog, const char *name)
{
    if (!text_ends(name, ".so"))
        return NULL;
    LIST_EACH (role, &catalog->roles)
        if (role->roles & ROLE_DRIVER && library_name_extends(role->name, name))
            return role->name;
    return NULL;
}
