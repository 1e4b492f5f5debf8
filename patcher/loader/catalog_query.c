/* The questions that catalog.h lets one ask of the tables. */
#include <fnmatch.h>
#include <stdlib.h>

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "patcher/inventory/library_name.h"
#include "patcher/loader/catalog.h"

bool catalog_pattern_matches(const char *pattern, const char *name)
{
    while (*pattern && *pattern == *name && *pattern != '*' && *pattern != '[') {
        pattern++;
        name++;
    }
    if (*pattern == '*' || *pattern == '[')
        return fnmatch(pattern, name, FNM_PATHNAME) == 0;
    return *pattern == *name;
}

unsigned catalog_roles(const struct catalog *catalog, const char *name)
{
    LIST_EACH (role, &catalog->roles)
        if (catalog_pattern_matches(role->name, name))
            return role->roles;
    return 0;
}

bool catalog_knows_library(const struct catalog *catalog, const char *name)
{
    LIST_EACH (row, &catalog->libraries)
        if (catalog_pattern_matches(row->name, name))
            return true;
    return false;
}

static bool serves(const struct catalog_library *row, unsigned cuda_major)
{
    return row->distribution && (!cuda_major || !row->cuda_major || row->cuda_major == cuda_major);
}

struct catalog_rows catalog_find(const struct catalog *catalog, const char *name,
                                 unsigned cuda_major, struct arena *arena)
{
    struct catalog_rows rows = {0};
    LIST_EACH (row, &catalog->libraries)
        if (serves(row, cuda_major) && catalog_pattern_matches(row->name, name))
            LIST_PUSH(arena, &rows, row);
    return rows;
}

static int compare_newest_first(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)right, *(const char *const *)left);
}

struct strings catalog_names(const struct catalog *catalog, const char *pattern,
                             unsigned cuda_major, struct arena *arena)
{
    struct strings names = {0};
    LIST_EACH (row, &catalog->libraries)
        if (serves(row, cuda_major) && !strchr(row->name, '*')
            && catalog_pattern_matches(pattern, row->name))
            strings_add_once(arena, &names, row->name);
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, compare_newest_first);
    return names;
}

const struct catalog_library *catalog_find_distribution(const struct catalog *catalog,
                                                        const char *distribution)
{
    LIST_EACH (row, &catalog->libraries)
        if (text_equal(row->distribution, distribution))
            return row;
    return NULL;
}

unsigned catalog_major_of_library(const struct catalog *catalog, const char *name)
{
    if (catalog_roles(catalog, name) & ROLE_NAMES_MAJOR)
        return library_name_major(name);
    unsigned major = 0;
    LIST_EACH (row, &catalog->libraries) {
        if (!library_name_version(name) || !catalog_pattern_matches(row->name, name))
            continue;
        if (major && major != row->cuda_major)
            return 0;
        major = row->cuda_major;
    }
    return major;
}

/* As in nvidia-cublas-cu12, jax-cuda12-plugin and cupy-cuda12x. */
static unsigned major_in_name(const struct catalog *catalog, const char *distribution)
{
    for (const char *at = distribution; (at = strstr(at, "-cu")); at++) {
        const char *digits = text_starts(at, "-cuda") ? at + 5 : at + 3;
        unsigned long major = text_is_digit(*digits) ? strtoul(digits, NULL, 10) : 0;
        LIST_EACH (release, &catalog->releases)
            if (release->cuda_major == major)
                return release->cuda_major;
    }
    return 0;
}

unsigned catalog_major_of_distribution(const struct catalog *catalog, const char *distribution)
{
    /* A name without a suffix, such as nvidia-cublas, can span several majors. */
    unsigned major = 0;
    LIST_EACH (row, &catalog->libraries) {
        if (!text_equal(row->distribution, distribution))
            continue;
        if (major && major != row->cuda_major)
            return 0;
        major = row->cuda_major;
    }
    return major ? major : major_in_name(catalog, distribution);
}

bool catalog_knows_folder(const struct catalog *catalog, const char *folder)
{
    LIST_EACH (row, &catalog->libraries)
        if (text_equal(row->folder, folder))
            return true;
    return false;
}

bool catalog_folder_is_shared(const struct catalog *catalog, const char *folder)
{
    LIST_EACH (first, &catalog->libraries) {
        if (!first->folder || !path_inside(folder, first->folder))
            continue;
        LIST_EACH (second, &catalog->libraries)
            if (second->folder && second->cuda_major == first->cuda_major
                && path_inside(folder, second->folder)
                && !text_equal(first->distribution, second->distribution))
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
