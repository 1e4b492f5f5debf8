#include "patcher/catalog/system_packages.h"

#include <fnmatch.h>

#include "patcher/base/text.h"
#include "patcher/catalog/table.h"

static const unsigned char SYSTEM_PACKAGES[] = {
#include "patcher/catalog/data/system_packages.inc"
    0};

/* The position of a code name, or the count of releases if it is not among them. */
static size_t release_index(const struct system_packages *packages, const char *code_name)
{
    size_t index = 0;
    while (index < packages->releases.count
           && !text_equal(packages->releases.items[index], code_name))
        index++;
    return index;
}

/* NAME, NAME@RELEASE or NAME@FIRST..LAST, where either end may be left out. */
static bool parse_apt_name(const struct system_packages *packages, struct system_package *package,
                           const char *word, struct arena *arena)
{
    size_t count = packages->releases.count;
    struct strings parts = strings_split(arena, word, '@');
    struct apt_name name = {.name = parts.items[0], .last = count - 1};
    if (parts.count > 1) {
        const char *span = parts.items[1];
        const char *dots = strstr(span, "..");
        const char *first = dots ? arena_substring(arena, span, (size_t)(dots - span)) : span;
        const char *last = dots ? dots + 2 : span;
        name.first = *first ? release_index(packages, first) : name.first;
        name.last = *last ? release_index(packages, last) : name.last;
        package->only_some_releases[MANAGER_APT] = true;
    }
    LIST_PUSH(arena, &package->apt_names, name);
    return name.first <= name.last && name.last < count;
}

/* A name that ends with a question mark is one that only some releases have. */
static void set_name(struct system_package *package, enum package_manager manager, const char *name,
                     struct arena *arena)
{
    if (name && text_ends(name, "?")) {
        name = arena_substring(arena, name, strlen(name) - 1);
        package->only_some_releases[manager] = true;
    }
    package->names[manager] = name;
}

static bool parse_row(void *context, const struct strings *fields, struct arena *arena)
{
    struct system_packages *packages = context;
    if (fields->count == 2 && text_equal(fields->items[0], "releases")) {
        packages->releases = strings_split(arena, fields->items[1], ' ');
        return true;
    }
    if (fields->count != 6)
        return false;
    struct system_package package = {.library = fields->items[0], .family = fields->items[1]};
    const char *apt = table_optional(fields->items[2]);
    set_name(&package, MANAGER_APT, apt, arena);
    struct strings words =
        strings_split(arena, package.only_some_releases[MANAGER_APT] ? NULL : apt, ' ');
    LIST_EACH (word, &words)
        if (!parse_apt_name(packages, &package, *word, arena))
            return false;
    LIST_EACH (name, &package.apt_names)
        package.names[MANAGER_APT] = name->name;
    set_name(&package, MANAGER_DNF, table_optional(fields->items[3]), arena);
    set_name(&package, MANAGER_APK, table_optional(fields->items[4]), arena);
    set_name(&package, MANAGER_CONDA, table_optional(fields->items[5]), arena);
    LIST_PUSH(arena, packages, package);
    return true;
}

struct system_packages system_packages_load(struct arena *arena)
{
    struct system_packages packages = {0};
    table_parse_or_abort((const char *)SYSTEM_PACKAGES, parse_row, &packages, arena);
    return packages;
}

const struct system_package *system_packages_find(const struct system_packages *packages,
                                                  const char *library)
{
    LIST_EACH (package, packages)
        if (fnmatch(package->library, library, FNM_PATHNAME) == 0)
            return package;
    return NULL;
}

/* The words of a variable in os-release, without their quotes. As in a shell, the last line that
 * sets it counts. */
static struct strings os_release_words(const char *text, const char *variable, struct arena *arena)
{
    const char *assignment = arena_printf(arena, "%s=", variable);
    struct strings lines = strings_split(arena, text, '\n');
    struct strings words = {0};
    LIST_EACH (line, &lines) {
        const char *value = text_after(*line + strspn(*line, " \t"), assignment);
        if (value) {
            value += strspn(value, "\"'");
            value = arena_substring(arena, value, strcspn(value, "\"'\r"));
            words = strings_split(arena, value, ' ');
        }
    }
    return words;
}

/* A system that is derived from Ubuntu or Debian has a code name of its own, and names its base. */
static size_t host_release(const struct system_packages *packages, const char *os_release_text)
{
    static const char *const variables[] = {"UBUNTU_CODENAME", "DEBIAN_CODENAME",
                                            "VERSION_CODENAME"};
    struct arena scratch = {0};
    struct strings words = {0};
    for (size_t i = 0; i < ARRAY_COUNT(variables) && words.count == 0; i++)
        words = os_release_words(os_release_text, variables[i], &scratch);
    size_t index = release_index(packages, words.count ? words.items[0] : NULL);
    arena_release(&scratch);
    return index;
}

struct package_choice system_packages_choose(const struct system_packages *packages,
                                             const struct system_package *package,
                                             enum package_manager manager,
                                             const char *os_release_text)
{
    const char *name = package->names[manager];
    if (!name)
        return (struct package_choice){AVAILABILITY_NO_NAME, NULL};
    if (!package->only_some_releases[manager])
        return (struct package_choice){AVAILABILITY_PRESENT, name};
    size_t release = host_release(packages, os_release_text);
    if (manager != MANAGER_APT || release == packages->releases.count)
        return (struct package_choice){AVAILABILITY_UNSURE, name};
    LIST_EACH (apt, &package->apt_names)
        if (apt->first <= release && release <= apt->last)
            return (struct package_choice){AVAILABILITY_PRESENT, apt->name};
    return (struct package_choice){AVAILABILITY_ABSENT, NULL};
}

static enum package_manager manager_of_ids(const struct strings *ids)
{
    static const struct {
        const char *id;
        enum package_manager manager;
    } known[] = {{"debian", MANAGER_APT}, {"ubuntu", MANAGER_APT}, {"fedora", MANAGER_DNF},
                 {"rhel", MANAGER_DNF},   {"centos", MANAGER_DNF}, {"alpine", MANAGER_APK}};
    for (size_t i = 0; i < ARRAY_COUNT(known); i++)
        if (strings_contain(ids, known[i].id))
            return known[i].manager;
    return MANAGER_UNKNOWN;
}

enum package_manager package_manager_of(const char *os_release_text)
{
    struct arena scratch = {0};
    struct strings own = os_release_words(os_release_text, "ID", &scratch);
    struct strings like = os_release_words(os_release_text, "ID_LIKE", &scratch);
    enum package_manager manager = manager_of_ids(&own);
    if (manager == MANAGER_UNKNOWN)
        manager = manager_of_ids(&like);
    arena_release(&scratch);
    return manager;
}
