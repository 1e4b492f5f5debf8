#include "wheel/metadata/requirement.h"

#include "wheel/metadata/ascii.h"
#include "wheel/metadata/file_name.h"
#include "wheel/metadata/specifier.h"

#define BLANKS " \t"

/* Passes the blanks on both sides as well. */
static bool accept(const char **at, char mark)
{
    *at += strspn(*at, BLANKS);
    if (**at != mark)
        return false;
    *at += 1 + strspn(*at + 1, BLANKS);
    return true;
}

/* NULL if there is none. */
static const char *read_name(const char **at, struct arena *arena)
{
    const char *start = *at;
    if (!ascii_is_alnum(*start))
        return NULL;
    for (const char *end = start; ascii_is_alnum(*end) || (*end && strchr("-_.", *end)); end++)
        if (*end != '-' && *end != '.')
            *at = end + 1;
    return distribution_name_normalize(arena, arena_substring(arena, start, (size_t)(*at - start)));
}

static bool read_extras(const char **at, struct strings *extras, struct arena *arena)
{
    if (!accept(at, '[') || accept(at, ']'))
        return true;
    do {
        const char *extra = read_name(at, arena);
        if (!extra)
            return false;
        LIST_PUSH(arena, extras, extra);
    } while (accept(at, ','));
    return accept(at, ']');
}

/* A URL may hold a semicolon, so only a blank ends it. */
static bool read_url(const char **at, const char **url, struct arena *arena)
{
    size_t length = strcspn(*at, BLANKS "\r\n");
    *url = arena_substring(arena, *at, length);
    *at += length;
    return length > 0;
}

static bool read_specifier(const char **at, const char **specifier, struct arena *arena)
{
    bool bracketed = accept(at, '(');
    char *start = arena_alloc(arena, strcspn(*at, ";)") + 1, 1);
    char *out = start;
    *specifier = start;
    while (**at && !strchr(";)", **at)) {
        size_t length = strcspn(*at, ",;)");
        if (out != start)
            *out++ = ',';
        if (!specifier_is_valid(memcpy(out, *at, length)))
            return false;
        memset(out, 0, length);
        for (; length; length--, ++*at)
            if (!ascii_is_space(**at))
                *out++ = **at;
        accept(at, ',');
    }
    return !bracketed || accept(at, ')');
}

bool requirement_parse(struct requirement *requirement, const char *text, struct arena *arena)
{
    const char *at = ascii_copy(arena, ascii_trim(slice_of_string(text)));
    *requirement = (struct requirement){.text = at, .specifier = "", .marker = "", .url = ""};
    requirement->name = read_name(&at, arena);
    if (!requirement->name || !read_extras(&at, &requirement->extras, arena)
        || !(accept(&at, '@') ? read_url(&at, &requirement->url, arena)
                              : read_specifier(&at, &requirement->specifier, arena)))
        return false;
    if (!accept(&at, ';'))
        return *at == '\0';
    requirement->marker = at;
    return marker_parse(at, &requirement->marker_extras, arena);
}

enum truth requirement_applies(const struct requirement *requirement,
                               const struct marker_environment *environment, const char *extra)
{
    return *requirement->marker ? marker_evaluate(requirement->marker, environment, extra)
                                : TRUTH_TRUE;
}
