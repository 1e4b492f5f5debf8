#include "patcher/catalog/library_name.h"

#include <stdlib.h>

#include "patcher/base/text.h"

enum { HASH_DIGITS = 8 };

static const char *find_hash(const char *name)
{
    for (const char *dash = strchr(name, '-'); dash; dash = strchr(dash + 1, '-'))
        if (strspn(dash + 1, "0123456789abcdef") == HASH_DIGITS && dash[1 + HASH_DIGITS] == '.')
            return dash;
    return NULL;
}

bool library_name_is_likely(const char *name)
{
    return text_ends(name, ".so") || library_name_version(name);
}

bool library_name_is_hashed(const char *name)
{
    return find_hash(name) != NULL;
}

const char *library_name_unhashed(struct arena *arena, const char *name)
{
    /* A library that was bundled twice has two hashes. */
    for (const char *hash; (hash = find_hash(name));)
        name = arena_printf(arena, "%.*s%s", (int)(hash - name), name, hash + 1 + HASH_DIGITS);
    return name;
}

const char *library_name_version(const char *name)
{
    const char *suffix = strstr(name, ".so.");
    return suffix && text_is_digit(suffix[4]) ? suffix + 4 : NULL;
}

unsigned library_name_major(const char *name)
{
    const char *version = library_name_version(name);
    return version ? (unsigned)strtoul(version, NULL, 10) : 0;
}

const char *library_name_unversioned(struct arena *arena, const char *name)
{
    const char *version = library_name_version(name);
    return version ? arena_substring(arena, name, (size_t)(version - name) - 1) : name;
}

bool library_name_extends(const char *longer, const char *name)
{
    const char *rest = text_after(longer, name);
    return rest && (!*rest || (rest[0] == '.' && text_is_digit(rest[1])));
}

size_t library_name_stem_length(const char *name)
{
    const char *suffix = strstr(name, ".so");
    return suffix ? (size_t)(suffix - name) + strlen(".so") : strlen(name);
}

const char *library_name_stem(struct arena *arena, const char *name)
{
    name = library_name_unhashed(arena, name);
    size_t length = library_name_stem_length(name);
    return name[length] ? arena_substring(arena, name, length) : name;
}
