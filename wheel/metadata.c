#include "wheel/metadata.h"

#include "patcher/base/text.h"
#include "wheel/ascii.h"
#include "wheel/file_name.h"
#include "wheel/header.h"
#include "wheel/marker.h"

/* The value on one line, without the spaces around it. */
static char *unfold(struct arena *arena, struct slice value)
{
    char *text = ascii_copy(arena, ascii_trim(value));
    for (char *at = text; *at; at++)
        if (ascii_is_space(*at))
            *at = ' ';
    return text;
}

static const char *read_name(const char **at, struct arena *arena)
{
    const char *start = *at + strspn(*at, " ");
    const char *end = start;
    while (ascii_is_alnum(*end) || (*end && strchr("-_.", *end)))
        end++;
    *at = end + strspn(end, " ");
    if (end == start)
        return NULL;
    return distribution_name_normalize(arena, arena_substring(arena, start, (size_t)(end - start)));
}

static bool read_extras(const char **at, struct strings *extras, struct arena *arena)
{
    if (**at != '[')
        return true;
    do {
        ++*at;
        const char *extra = read_name(at, arena);
        if (extra)
            LIST_PUSH(arena, extras, extra);
    } while (**at == ',');
    if (**at != ']')
        return false;
    *at += 1 + strspn(*at + 1, " ");
    return true;
}

static const char *read_specifier(const char **at, struct arena *arena)
{
    if (**at == '@') { /* a URL may hold a semicolon, so its marker follows a space */
        *at += 1 + strspn(*at + 1, " ");
        *at += strcspn(*at, " ");
        *at -= (*at)[-1] == ';';
        *at += strcspn(*at, ";");
        return "";
    }
    char *specifier = arena_alloc(arena, strcspn(*at, ";") + 1, 1);
    for (char *out = specifier; **at && **at != ';'; ++*at)
        if (!strchr(" ()", **at))
            *out++ = **at;
    return specifier;
}

static void add_requirement(struct metadata *metadata, const char *at, struct arena *arena)
{
    struct requirement requirement = {.name = read_name(&at, arena), .marker = ""};
    if (!requirement.name || !read_extras(&at, &requirement.extras, arena))
        return;
    requirement.specifier = read_specifier(&at, arena);
    if (*at == ';') {
        requirement.marker = at + 1 + strspn(at + 1, " ");
        struct marker_facts facts = marker_judge(requirement.marker);
        requirement.never_on_linux = facts.never_on_linux;
        if (facts.extra.size)
            requirement.extra = distribution_name_normalize(arena, ascii_copy(arena, facts.extra));
    }
    LIST_PUSH(arena, &metadata->requirements, requirement);
}

void metadata_parse(struct metadata *metadata, struct slice text, struct arena *arena)
{
    *metadata = (struct metadata){0};
    struct slice fields = ascii_between(text, 0, header_fields_end(text, &metadata_format));
    for (struct header_line line = {0}; header_next(fields, &line);) {
        if (!ascii_trim(line.value).size)
            continue;
        if (header_is(&line, "Name") && !metadata->name)
            metadata->name = distribution_name_normalize(arena, unfold(arena, line.value));
        else if (header_is(&line, "Version") && !metadata->version)
            metadata->version = unfold(arena, line.value);
        else if (header_is(&line, "Requires-Python") && !metadata->requires_python)
            metadata->requires_python = unfold(arena, line.value);
        else if (header_is(&line, "Requires-Dist"))
            add_requirement(metadata, unfold(arena, line.value), arena);
    }
}

enum { RELEASE_PARTS = 3, MICRO_LIMIT = 100, CLAUSE_LIMIT = 256, PART_LIMIT = 1000000 };

struct release {
    unsigned parts[RELEASE_PARTS];
    size_t count;
    bool wildcard;
};

static struct release read_release(const char *at)
{
    struct release release = {0};
    while (release.count < RELEASE_PARTS && ascii_is_digit(*at)) {
        unsigned part = 0;
        for (; ascii_is_digit(*at); at++)
            part = MIN_OF(part * 10 + (unsigned)(*at - '0'), (unsigned)PART_LIMIT);
        release.parts[release.count++] = part;
        at += *at == '.';
    }
    release.wildcard = *at == '*';
    return release;
}

static int release_compare(const struct release *a, const struct release *b, size_t parts)
{
    for (size_t i = 0; i < parts && i < RELEASE_PARTS; i++)
        if (a->parts[i] != b->parts[i])
            return a->parts[i] < b->parts[i] ? -1 : 1;
    return 0;
}

/* A clause that cannot be read rules nothing out. */
static bool clause_allows(const char *clause, const struct release *python)
{
    clause += strspn(clause, " (");
    struct release bound = read_release(clause + strspn(clause, "<>=!~ v"));
    if (bound.count == 0)
        return true;
    int order = release_compare(python, &bound, RELEASE_PARTS);
    bool matches = bound.wildcard ? release_compare(python, &bound, bound.count) == 0 : order == 0;
    bool or_equal = clause[1] == '=';
    switch (clause[0]) {
    case '=':
        return matches;
    case '!':
        return !matches;
    case '<':
        return order < 0 || (or_equal && matches);
    case '>':
        return order > 0 || (or_equal && matches);
    case '~':
        return order >= 0 && release_compare(python, &bound, bound.count - 1) == 0;
    default:
        return true;
    }
}

static bool clauses_allow(const char *clauses, const struct release *python)
{
    size_t count = 0;
    for (const char *at = clauses; at && count++ < CLAUSE_LIMIT; at = strchr(at, ',')) {
        at += *at == ',';
        if (!clause_allows(at, python))
            return false;
    }
    return true;
}

bool metadata_allows_python(const struct metadata *metadata, unsigned minor)
{
    for (unsigned micro = 0; micro < MICRO_LIMIT; micro++)
        if (clauses_allow(metadata->requires_python, &(struct release){.parts = {3, minor, micro}}))
            return true;
    return false;
}
