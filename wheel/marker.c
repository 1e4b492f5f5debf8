#include "wheel/marker.h"

#include "patcher/base/text.h"
#include "wheel/ascii.h"

enum { NESTING_LIMIT = 32 };

/* Ordered so that `and` is the lesser of two and `or` the greater. */
enum truth { NEVER, MAYBE, ALWAYS };

struct reader {
    const char *at;
    bool failed;
    struct slice extra;
};

struct operand {
    struct slice text;
    bool quoted;
};

static bool accept(struct reader *reader, const char *token)
{
    reader->at += strspn(reader->at, " \t");
    const char *rest = text_after(reader->at, token);
    if (!rest || (ascii_is_alnum(token[0]) && (ascii_is_alnum(*rest) || *rest == '_')))
        return false;
    reader->at = rest;
    return true;
}

static struct operand read_operand(struct reader *reader)
{
    const char *start = reader->at + strspn(reader->at, " \t");
    bool quoted = *start == '"' || *start == '\'';
    const char *end = quoted ? strchr(start + 1, *start) : start;
    while (!quoted && (ascii_is_alnum(*end) || *end == '_' || *end == '.'))
        end++;
    if (!end || end == start) {
        reader->failed = true;
        return (struct operand){0};
    }
    reader->at = end + quoted;
    start += quoted;
    return (struct operand){{(const uint8_t *)start, (size_t)(end - start)}, quoted};
}

static const char *read_operator(struct reader *reader)
{
    static const char *const operators[] = {"===", "==", "!=", "<=", ">=", "~=", "<", ">", "in"};
    for (size_t i = 0; i < ARRAY_COUNT(operators); i++)
        if (accept(reader, operators[i]))
            return operators[i];
    if (!accept(reader, "not") || !accept(reader, "in"))
        reader->failed = true;
    return "not in";
}

/* False for a variable that differs between Linux machines. */
static bool value_on_linux(struct operand operand, struct slice *value)
{
    static const char *const known[][2] = {{"sys_platform", "linux"},
                                           {"sys.platform", "linux"},
                                           {"platform_system", "Linux"},
                                           {"os_name", "posix"},
                                           {"os.name", "posix"}};
    *value = operand.text;
    for (size_t i = 0; !operand.quoted && i < ARRAY_COUNT(known); i++) {
        if (ascii_equal(operand.text, known[i][0])) {
            *value = slice_of_string(known[i][1]);
            return true;
        }
    }
    return operand.quoted;
}

static enum truth compare(struct slice left, const char *relation, struct slice right)
{
    bool inside = memmem(right.data, right.size, left.data, left.size) != NULL;
    bool equal = inside && left.size == right.size;
    if (text_starts(relation, "=="))
        return equal ? ALWAYS : NEVER;
    if (text_equal(relation, "!="))
        return equal ? NEVER : ALWAYS;
    if (text_equal(relation, "in"))
        return inside ? ALWAYS : NEVER;
    if (text_equal(relation, "not in"))
        return inside ? NEVER : ALWAYS;
    return MAYBE;
}

static void note_extra(struct reader *reader, struct operand variable, struct operand value)
{
    if (!reader->extra.size && !variable.quoted && value.quoted
        && ascii_equal(variable.text, "extra"))
        reader->extra = value.text;
}

static enum truth read_comparison(struct reader *reader)
{
    struct operand left = read_operand(reader);
    const char *relation = read_operator(reader);
    struct operand right = read_operand(reader);
    if (reader->failed)
        return MAYBE;
    if (text_equal(relation, "==")) {
        note_extra(reader, left, right);
        note_extra(reader, right, left);
    }
    struct slice a;
    struct slice b;
    return value_on_linux(left, &a) && value_on_linux(right, &b) ? compare(a, relation, b) : MAYBE;
}

/* NOLINTNEXTLINE(misc-no-recursion): NESTING_LIMIT bounds it */
static enum truth read_expression(struct reader *reader, unsigned depth)
{
    enum truth any = NEVER;
    do {
        enum truth all = ALWAYS;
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

struct marker_facts marker_judge(const char *marker)
{
    struct reader reader = {.at = marker};
    enum truth truth = read_expression(&reader, 0);
    bool understood = !reader.failed && *reader.at == '\0';
    return (struct marker_facts){reader.extra, understood && truth == NEVER};
}
