/* A marker is judged while it is read, so there is no tree. */
#include "wheel/metadata/marker.h"

#include <stdio.h>

#include "patcher/base/map.h"
#include "patcher/base/text.h"
#include "wheel/metadata/ascii.h"
#include "wheel/metadata/file_name.h"
#include "wheel/metadata/specifier.h"

enum { NESTING_LIMIT = 200, MICRO_RELEASES = 100 };

enum subject {
    SUBJECT_CONSTANT, /* the same on every Linux, or never known */
    SUBJECT_PYTHON_VERSION,
    SUBJECT_FULL_VERSION,
    SUBJECT_IMPLEMENTATION_VERSION,
    SUBJECT_IMPLEMENTATION,
    SUBJECT_IMPLEMENTATION_TITLE,
    SUBJECT_MACHINE,
    SUBJECT_EXTRA,
};

static const struct variable {
    const char *name;
    enum subject subject;
    const char *constant;
} variables[] = {
    {"python_version", SUBJECT_PYTHON_VERSION, NULL},
    {"python_full_version", SUBJECT_FULL_VERSION, NULL},
    {"implementation_version", SUBJECT_IMPLEMENTATION_VERSION, NULL},
    {"implementation_name", SUBJECT_IMPLEMENTATION, NULL},
    {"platform_python_implementation", SUBJECT_IMPLEMENTATION_TITLE, NULL},
    {"platform_machine", SUBJECT_MACHINE, NULL},
    {"extra", SUBJECT_EXTRA, NULL},
    {"os_name", SUBJECT_CONSTANT, "posix"},
    {"sys_platform", SUBJECT_CONSTANT, "linux"},
    {"platform_system", SUBJECT_CONSTANT, "Linux"},
    {"platform_release", SUBJECT_CONSTANT, NULL},
    {"platform_version", SUBJECT_CONSTANT, NULL},
    /* Older spellings. */
    {"platform.python_implementation", SUBJECT_IMPLEMENTATION_TITLE, NULL},
    {"python_implementation", SUBJECT_IMPLEMENTATION_TITLE, NULL},
    {"platform.machine", SUBJECT_MACHINE, NULL},
    {"os.name", SUBJECT_CONSTANT, "posix"},
    {"sys.platform", SUBJECT_CONSTANT, "linux"},
    {"platform.version", SUBJECT_CONSTANT, NULL},
    /* Of lock files (PEP 751) and of variant wheels (PEP 825). */
    {"extras", SUBJECT_CONSTANT, NULL},
    {"dependency_groups", SUBJECT_CONSTANT, NULL},
    {"variant_label", SUBJECT_CONSTANT, NULL},
    {"variant_namespaces", SUBJECT_CONSTANT, NULL},
    {"variant_features", SUBJECT_CONSTANT, NULL},
    {"variant_properties", SUBJECT_CONSTANT, NULL},
};

struct reader {
    const char *at;
    bool failed;
    const struct marker_environment *environment;
    const char *extra; /* normalised; "" for none */
    struct strings named_extras;
    struct arena arena;
};

/* A variable, or a quoted string. */
struct operand {
    const struct variable *variable;
    const char *literal;
};

struct comparison {
    const char *relation, *literal;
    bool literal_is_left, of_versions;
};

static bool is_word_character(char c)
{
    return ascii_is_alnum(c) || c == '_';
}

static bool accept(struct reader *reader, const char *token)
{
    reader->at += strspn(reader->at, " \t");
    const char *rest = text_after(reader->at, token);
    if (!rest || (is_word_character(*token) && is_word_character(*rest)))
        return false;
    reader->at = rest;
    return true;
}

static struct operand read_operand(struct reader *reader)
{
    const char *start = reader->at + strspn(reader->at, " \t");
    const char *end = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : NULL;
    if (end) {
        reader->at = end + 1;
        size_t length = (size_t)(end - start) - 1;
        return (struct operand){.literal = arena_substring(&reader->arena, start + 1, length)};
    }
    for (size_t i = 0; i < ARRAY_COUNT(variables); i++)
        if (accept(reader, variables[i].name))
            return (struct operand){.variable = &variables[i]};
    reader->failed = true;
    return (struct operand){0};
}

static const char *read_relation(struct reader *reader)
{
    static const char *const relations[] = {"===", "==", "!=", "<=", ">=", "~=", "<", ">", "in"};
    for (size_t i = 0; i < ARRAY_COUNT(relations); i++)
        if (accept(reader, relations[i]))
            return relations[i];
    if (!accept(reader, "not") || !accept(reader, "in"))
        reader->failed = true;
    return "not in";
}

static enum truth truth_of(bool known)
{
    return known ? TRUTH_TRUE : TRUTH_FALSE;
}

/* Text that is no version has no order, so `<=` and `>=` ask only whether it is equal. */
static enum truth compare_text(const char *left, const char *relation, const char *right)
{
    if (text_ends(relation, "in"))
        return truth_of((strstr(right, left) != NULL) == text_equal(relation, "in"));
    if (text_equal(relation, "~=") || text_equal(relation, "==="))
        return TRUTH_UNKNOWN;
    if (text_equal(relation, "!="))
        return truth_of(!text_equal(left, right));
    return truth_of(relation[1] == '=' && text_equal(left, right));
}

/* `value` is the variable's, or NULL if that is unknown. */
static enum truth compare(const struct comparison *comparison, const char *value)
{
    if (!value)
        return TRUTH_UNKNOWN;
    const char *left = comparison->literal_is_left ? comparison->literal : value;
    const char *right = comparison->literal_is_left ? value : comparison->literal;
    struct arena arena = {0};
    const char *clause = arena_printf(&arena, "%s%s", comparison->relation, right);
    enum truth truth = comparison->of_versions && specifier_is_valid(clause)
                         ? truth_of(specifiers_allow(clause, left))
                         : compare_text(left, comparison->relation, right);
    arena_release(&arena);
    return truth;
}

static enum truth compare_full_version(const struct comparison *comparison,
                                       const struct marker_environment *environment)
{
    if (environment->python_full_version || !environment->python_version)
        return compare(comparison, environment->python_full_version);
    enum truth first = TRUTH_UNKNOWN;
    for (unsigned micro = 0; micro < MICRO_RELEASES; micro++) {
        char version[64];
        snprintf(version, sizeof version, "%s.%u", environment->python_version, micro);
        enum truth truth = compare(comparison, version);
        if (micro > 0 && truth != first)
            return TRUTH_UNKNOWN;
        first = truth;
    }
    return first;
}

static const char *short_version(const struct marker_environment *environment, struct arena *arena)
{
    const char *full = environment->python_full_version;
    const char *dot = full ? strchr(full, '.') : NULL;
    if (environment->python_version || !dot)
        return environment->python_version;
    return arena_substring(arena, full, (size_t)(dot + 1 - full) + strspn(dot + 1, "0123456789"));
}

/* What platform.python_implementation() gives. */
static const char *implementation_title(const char *name)
{
    static const char *const titles[][2] = {
        {"cpython", "CPython"}, {"pypy", "PyPy"}, {"graalpy", "GraalVM"}};
    for (size_t i = 0; i < ARRAY_COUNT(titles); i++)
        if (text_equal(name, titles[i][0]))
            return titles[i][1];
    return NULL;
}

static enum truth judge(struct reader *reader, const struct variable *variable,
                        struct comparison comparison)
{
    const struct marker_environment *environment = reader->environment;
    switch (variable->subject) {
    case SUBJECT_PYTHON_VERSION:
        comparison.of_versions = true;
        return compare(&comparison, short_version(environment, &reader->arena));
    case SUBJECT_IMPLEMENTATION_VERSION:
    case SUBJECT_FULL_VERSION:
        comparison.of_versions = true;
        return variable->subject == SUBJECT_FULL_VERSION
                    || text_equal(environment->implementation, "cpython")
                 ? compare_full_version(&comparison, environment)
                 : TRUTH_UNKNOWN;
    case SUBJECT_IMPLEMENTATION:
        return compare(&comparison, environment->implementation);
    case SUBJECT_IMPLEMENTATION_TITLE:
        return compare(&comparison, implementation_title(environment->implementation));
    case SUBJECT_MACHINE:
        return compare(&comparison, environment->machine);
    case SUBJECT_EXTRA:
        comparison.literal = distribution_name_normalize(&reader->arena, comparison.literal);
        if (*comparison.literal)
            LIST_PUSH(&reader->arena, &reader->named_extras, comparison.literal);
        return compare(&comparison, reader->extra);
    default:
        return compare(&comparison, variable->constant);
    }
}

static enum truth read_comparison(struct reader *reader)
{
    struct operand left = read_operand(reader);
    const char *relation = read_relation(reader);
    struct operand right = read_operand(reader);
    if (left.variable && right.literal)
        return judge(reader, left.variable,
                     (struct comparison){relation, .literal = right.literal});
    if (left.literal && right.variable)
        return judge(reader, right.variable,
                     (struct comparison){relation, left.literal, .literal_is_left = true});
    return TRUTH_UNKNOWN;
}

/* NOLINTNEXTLINE(misc-no-recursion): NESTING_LIMIT bounds it */
static enum truth read_expression(struct reader *reader, unsigned depth)
{
    enum truth any = TRUTH_FALSE;
    do {
        enum truth all = TRUTH_TRUE;
        do {
            bool nested = depth < NESTING_LIMIT && accept(reader, "(");
            enum truth one = nested ? read_expression(reader, depth + 1) : read_comparison(reader);
            if (nested && !accept(reader, ")"))
                reader->failed = true;
            all = MIN_OF(all, one);
        } while (!reader->failed && accept(reader, "and"));
        any = MAX_OF(any, all);
    } while (!reader->failed && accept(reader, "or"));
    return any;
}

static enum truth read_marker(struct reader *reader)
{
    enum truth truth = read_expression(reader, 0);
    reader->failed = reader->failed || *reader->at != '\0';
    return reader->failed ? TRUTH_UNKNOWN : truth;
}

bool marker_parse(const char *marker, struct strings *extras, struct arena *arena)
{
    struct reader reader = {marker, .environment = &(struct marker_environment){0}, .extra = ""};
    read_marker(&reader);
    struct map seen = {0};
    LIST_EACH (extra, &reader.named_extras) {
        if (!map_get(&seen, *extra))
            LIST_PUSH(arena, extras, arena_string(arena, *extra));
        map_put(&reader.arena, &seen, *extra, extra);
    }
    arena_release(&reader.arena);
    return !reader.failed;
}

enum truth marker_evaluate(const char *marker, const struct marker_environment *environment,
                           const char *extra)
{
    struct reader reader = {marker, .environment = environment};
    reader.extra = distribution_name_normalize(&reader.arena, extra ? extra : "");
    enum truth truth = read_marker(&reader);
    arena_release(&reader.arena);
    return truth;
}
