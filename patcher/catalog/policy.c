/* The table says what each tag adds to the one before it. A policy is made by replaying the rows of
 * its C library and machine, up to its own tag. */
#include "patcher/catalog/policy.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "patcher/base/map.h"
#include "patcher/base/text.h"
#include "patcher/catalog/table.h"

static const unsigned char POLICIES[] = {
#include "patcher/catalog/data/policies.inc"
    0};

static const char *const TAG_PREFIXES[] = {
    [POLICY_GLIBC] = "manylinux_", [POLICY_MUSL] = "musllinux_"};

enum row_kind { ROW_TAG, ROW_LIBRARY, ROW_VERSION, ROW_FORBID, ROW_PERMIT };

static const char *const ROW_KINDS[] = {[ROW_TAG] = "tag",
                                        [ROW_LIBRARY] = "library",
                                        [ROW_VERSION] = "version",
                                        [ROW_FORBID] = "forbid",
                                        [ROW_PERMIT] = "permit"};

/* A tag without its machine. */
struct level {
    enum policy_libc libc;
    unsigned major, minor;
};

struct row {
    enum row_kind kind;
    struct level level;
    struct strings machines; /* empty for all */
    const char *subject;
    struct strings words;
};

struct policy_table {
    LIST_OF(struct row);
};

struct policy_rules {
    struct strings libraries; /* patterns */
    struct map families;      /* "GLIBC" -> a map whose keys are "2.17" and the like */
    struct map forbidden;     /* a library -> struct strings */
};

/* Reads a number as tags write it, and returns what follows, or NULL. */
static const char *read_number(const char *text, unsigned *number)
{
    enum { MOST_DIGITS = 4 };
    size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > MOST_DIGITS || (digits > 1 && *text == '0'))
        return NULL;
    *number = (unsigned)strtoul(text, NULL, 10);
    return text + digits;
}

static const char *read_release(const char *text, char separator, struct level *level)
{
    text = read_number(text, &level->major);
    return text && *text == separator ? read_number(text + 1, &level->minor) : NULL;
}

/* Reads "manylinux_2_17", and returns what follows, or NULL. */
static const char *read_level(const char *text, struct level *level)
{
    for (size_t i = 0; i < ARRAY_COUNT(TAG_PREFIXES); i++) {
        const char *release = text_after(text, TAG_PREFIXES[i]);
        level->libc = (enum policy_libc)i;
        if (release)
            return read_release(release, '_', level);
    }
    return NULL;
}

static bool level_reaches(struct level level, struct level older)
{
    return level.libc == older.libc
        && (level.major == older.major ? level.minor >= older.minor : level.major > older.major);
}

static bool parse_row(void *context, const struct strings *fields, struct arena *arena)
{
    if (fields->count != 5)
        return false;
    size_t kind = 0;
    while (kind < ARRAY_COUNT(ROW_KINDS) && !text_equal(fields->items[0], ROW_KINDS[kind]))
        kind++;
    const char *machines = fields->items[2];
    struct row row = {.kind = (enum row_kind)kind,
                      .machines =
                          strings_split(arena, text_equal(machines, "*") ? NULL : machines, ' '),
                      .subject = table_optional(fields->items[3]),
                      .words = strings_split(arena, table_optional(fields->items[4]), ' ')};
    if (kind == ARRAY_COUNT(ROW_KINDS) || !text_equal(read_level(fields->items[1], &row.level), ""))
        return false;
    LIST_PUSH(arena, (struct policy_table *)context, row);
    return row.subject || row.kind == ROW_TAG || row.kind == ROW_LIBRARY;
}

const struct policy_table *policy_table_load(struct arena *arena)
{
    struct policy_table *table = ARENA_NEW(arena, struct policy_table);
    table_parse_or_abort((const char *)POLICIES, parse_row, table, arena);
    return table;
}

static bool row_is_for(const struct row *row, const char *machine)
{
    return row->machines.count == 0 || strings_contain(&row->machines, machine);
}

/* The value under `key`, which starts as `size` zeroed bytes. */
static void *entry_of(struct map *map, const char *key, size_t size, struct arena *arena)
{
    if (!map_get(map, key))
        map_put(arena, map, key, arena_alloc(arena, 1, size));
    return map_get(map, key);
}

static void apply_row(struct policy_rules *rules, const struct row *row, struct arena *arena)
{
    if (row->kind == ROW_LIBRARY) {
        LIST_EACH (name, &row->words)
            LIST_PUSH(arena, &rules->libraries, *name);
    } else if (row->kind == ROW_VERSION) {
        struct map *allowed = map_get(&rules->families, row->subject);
        LIST_EACH (member, &row->words)
            map_put(arena, allowed, *member, allowed);
    } else if (row->kind == ROW_FORBID || row->kind == ROW_PERMIT) {
        struct strings *symbols = entry_of(&rules->forbidden, row->subject, sizeof *symbols, arena);
        if (row->kind == ROW_PERMIT)
            *symbols = strings_without(arena, symbols, &row->words);
        else
            LIST_EACH (symbol, &row->words)
                LIST_PUSH(arena, symbols, *symbol);
    }
}

static const struct policy_rules *rules_of(const struct policy_table *table, struct level level,
                                           const char *machine, struct arena *arena)
{
    struct policy_rules *rules = ARENA_NEW(arena, struct policy_rules);
    LIST_EACH (row, table) {
        /* A family that only later tags have members of is limited too: to none. */
        if (row->kind == ROW_VERSION && row->level.libc == level.libc)
            entry_of(&rules->families, row->subject, sizeof(struct map), arena);
        if (level_reaches(level, row->level) && row_is_for(row, machine))
            apply_row(rules, row, arena);
    }
    return rules;
}

/* The policy of `level`, with the rules of the tag row `base`. */
static struct policy *policy_make(const struct policy_table *table, const struct row *base,
                                  struct level level, const char *machine, struct arena *arena)
{
    bool listed = level_reaches(base->level, level);
    struct policy *policy = ARENA_NEW(arena, struct policy);
    *policy = (struct policy){.libc = level.libc,
                              .major = level.major,
                              .minor = level.minor,
                              .machine = arena_string(arena, machine),
                              .tag = arena_printf(arena, "%s%u_%u_%s", TAG_PREFIXES[level.libc],
                                                  level.major, level.minor, machine),
                              .listed = listed,
                              .rules = rules_of(table, base->level, machine, arena)};
    if (listed && base->subject)
        policy->alias = arena_printf(arena, "%s_%s", base->subject, machine);
    return policy;
}

struct policies policies_of(const struct policy_table *table, enum policy_libc libc,
                            const char *machine, struct arena *arena)
{
    struct policies policies = {0};
    LIST_EACH (row, table)
        if (row->kind == ROW_TAG && row->level.libc == libc && row_is_for(row, machine))
            LIST_PUSH(arena, &policies, policy_make(table, row, row->level, machine, arena));
    return policies;
}

/* Reads the level from a tag or an alias, and returns the machine, or NULL. */
static const char *read_tag(const struct policy_table *table, const char *tag, struct level *level)
{
    const char *rest = read_level(tag, level);
    LIST_EACH (row, table) {
        if (!rest && row->kind == ROW_TAG && row->subject) {
            rest = text_after(tag, row->subject);
            *level = row->level;
        }
    }
    return rest ? text_after(rest, "_") : NULL;
}

const struct policy *policy_find(const struct policy_table *table, const char *tag,
                                 struct arena *arena)
{
    struct level level = {0};
    const char *machine = read_tag(table, tag, &level);
    if (!machine)
        return NULL;
    const struct row *base = NULL;
    const struct row *next = NULL;
    LIST_EACH (row, table) {
        if (row->kind != ROW_TAG || row->level.libc != level.libc || !row_is_for(row, machine))
            continue;
        if (level_reaches(level, row->level))
            base = row;
        else if (!next)
            next = row;
    }
    struct policy *policy = base ? policy_make(table, base, level, machine, arena) : NULL;
    if (policy && !policy->listed && next)
        policy->next = policy_make(table, next, next->level, machine, arena);
    return policy;
}

struct strings policy_names(const struct policy *policy, struct arena *arena)
{
    struct strings names = {0};
    LIST_PUSH(arena, &names, policy->tag);
    if (policy->alias)
        LIST_PUSH(arena, &names, policy->alias);
    strings_sort(&names);
    return names;
}

bool policy_guarantees(const struct policy *policy, const char *library)
{
    LIST_EACH (pattern, &policy->rules->libraries)
        if (fnmatch(*pattern, library, FNM_PATHNAME) == 0)
            return true;
    return false;
}

/* The number in a tag is a promise of that glibc, whether or not the table lists the tag. */
static bool number_promises(const struct policy *policy, const char *version)
{
    struct level own = {policy->libc, policy->major, policy->minor};
    struct level needed = {.libc = POLICY_GLIBC};
    const char *release = text_after(version, "GLIBC_");
    return release && text_equal(read_release(release, '.', &needed), "")
        && level_reaches(own, needed);
}

bool policy_allows_version(const struct policy *policy, const char *library, const char *version)
{
    char family[32] = "";
    size_t length = strcspn(version, "_");
    if (length >= sizeof family || !policy_guarantees(policy, library))
        return true;
    memcpy(family, version, length);
    const struct map *allowed = map_get(&policy->rules->families, family);
    return !allowed || (version[length] && map_get(allowed, version + length + 1))
        || (!policy->listed && number_promises(policy, version));
}

struct strings policy_forbidden_symbols(const struct policy *policy, const char *library)
{
    const struct strings *symbols = map_get(&policy->rules->forbidden, library);
    return symbols ? *symbols : (struct strings){0};
}
