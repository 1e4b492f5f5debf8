#include "wheel/metadata/version.h"

#include "wheel/metadata/ascii.h"

#define NUMBER_LIMIT UINT64_C(10000000000000000000)
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))

struct cursor {
    struct slice text;
    size_t at;
};

/* In lower case, and 0 past the end. */
static int peek(const struct cursor *cursor, size_t ahead)
{
    size_t at = cursor->at + ahead;
    return at < cursor->text.size ? ascii_lower(cursor->text.data[at]) : 0;
}

static bool is_separator(int c)
{
    return c == '.' || c == '-' || c == '_';
}

static bool accept(struct cursor *cursor, const char *word)
{
    size_t length = 0;
    for (; word[length]; length++)
        if (peek(cursor, length) != word[length])
            return false;
    cursor->at += length;
    return true;
}

/* Takes `mark` only if a number follows it. */
static bool accept_before_number(struct cursor *cursor, int mark)
{
    bool found = peek(cursor, 0) == mark && text_is_digit(peek(cursor, 1));
    cursor->at += found;
    return found;
}

static uint64_t read_number(struct cursor *cursor)
{
    uint64_t number = 0;
    for (; text_is_digit(peek(cursor, 0)); cursor->at++)
        number = number < NUMBER_LIMIT / 10 ? number * 10 + (uint64_t)(peek(cursor, 0) - '0')
                                            : NUMBER_LIMIT;
    return number;
}

/* A part such as `.post1`, in which both separators and the number may be left out. */
static bool read_suffix(struct cursor *cursor, const char *word, uint64_t *number)
{
    struct cursor ahead = {cursor->text, cursor->at + is_separator(peek(cursor, 0))};
    if (!accept(&ahead, word))
        return false;
    ahead.at += is_separator(peek(&ahead, 0));
    *number = read_number(&ahead);
    *cursor = ahead;
    return true;
}

static bool read_release(struct cursor *cursor, struct version *version, struct arena *arena)
{
    size_t start = cursor->at;
    uint64_t epoch = read_number(cursor);
    if (cursor->at > start && accept(cursor, "!"))
        version->epoch = epoch;
    else
        cursor->at = start;
    if (!text_is_digit(peek(cursor, 0)))
        return false;

    struct cursor ahead = *cursor;
    do {
        read_number(&ahead);
        version->release_count++;
    } while (accept_before_number(&ahead, '.'));
    uint64_t *release = arena_alloc(arena, version->release_count, sizeof *release);
    version->release = release;
    do
        *release++ = read_number(cursor);
    while (accept_before_number(cursor, '.'));
    return true;
}

static void read_suffixes(struct cursor *cursor, struct version *version)
{
    /* A word comes before those that it starts with. */
    static const struct {
        const char *word;
        enum version_phase phase;
    } phases[] = {{"alpha", PHASE_ALPHA},       {"a", PHASE_ALPHA},
                  {"beta", PHASE_BETA},         {"b", PHASE_BETA},
                  {"c", PHASE_CANDIDATE},       {"rc", PHASE_CANDIDATE},
                  {"preview", PHASE_CANDIDATE}, {"pre", PHASE_CANDIDATE}};
    for (size_t i = 0; i < ARRAY_COUNT(phases) && version->phase == PHASE_FINAL; i++)
        if (read_suffix(cursor, phases[i].word, &version->pre))
            version->phase = phases[i].phase;

    version->is_post = accept_before_number(cursor, '-');
    if (version->is_post)
        version->post = read_number(cursor);
    else
        version->is_post = read_suffix(cursor, "post", &version->post)
                        || read_suffix(cursor, "rev", &version->post)
                        || read_suffix(cursor, "r", &version->post);
    version->is_dev = read_suffix(cursor, "dev", &version->dev);
}

/* One part of a local label. Passes the separator after it, if another part follows. */
static struct slice read_local_part(struct cursor *cursor)
{
    size_t start = cursor->at;
    while (ascii_is_alnum(peek(cursor, 0)))
        cursor->at++;
    struct slice part = ascii_between(cursor->text, start, cursor->at);
    cursor->at += part.size && is_separator(peek(cursor, 0)) && ascii_is_alnum(peek(cursor, 1));
    return part;
}

bool version_parse(struct version *version, struct slice text, struct arena *arena)
{
    struct cursor cursor = {ascii_trim(text), 0};
    *version = (struct version){.phase = PHASE_FINAL};
    accept(&cursor, "v");
    if (!read_release(&cursor, version, arena))
        return false;
    read_suffixes(&cursor, version);
    if (accept(&cursor, "+")) {
        version->local = ascii_between(cursor.text, cursor.at, cursor.text.size);
        do
            if (!read_local_part(&cursor).size)
                return false;
        while (cursor.at < cursor.text.size);
    }
    return cursor.at == cursor.text.size;
}

static bool is_number(struct slice part)
{
    for (size_t i = 0; i < part.size; i++)
        if (!text_is_digit(part.data[i]))
            return false;
    return part.size > 0;
}

static struct slice without_leading_zeros(struct slice number)
{
    while (number.size && number.data[0] == '0')
        number = ascii_between(number, 1, number.size);
    return number;
}

/* An absent part sorts first, then words, then numbers. */
static int order_local_parts(struct slice a, struct slice b)
{
    if (is_number(a) != is_number(b))
        return is_number(a) ? 1 : -1;
    if (is_number(a)) {
        a = without_leading_zeros(a);
        b = without_leading_zeros(b);
        if (a.size != b.size)
            return ORDER_OF(a.size, b.size);
    }
    for (size_t i = 0; i < a.size && i < b.size; i++)
        if (ascii_lower(a.data[i]) != ascii_lower(b.data[i]))
            return ORDER_OF(ascii_lower(a.data[i]), ascii_lower(b.data[i]));
    return ORDER_OF(a.size, b.size);
}

static int order_locals(struct slice a, struct slice b)
{
    struct cursor left = {a, 0};
    struct cursor right = {b, 0};
    int order = 0;
    while (order == 0 && (left.at < a.size || right.at < b.size))
        order = order_local_parts(read_local_part(&left), read_local_part(&right));
    return order;
}

static uint64_t release_part(const struct version *version, size_t index)
{
    return index < version->release_count ? version->release[index] : 0;
}

/* 1.0.dev0 comes before 1.0a0, although it has no phase of its own. */
static int phase_rank(const struct version *version)
{
    bool only_dev = version->phase == PHASE_FINAL && !version->is_post && version->is_dev;
    return only_dev ? -1 : (int)version->phase;
}

int version_order(const struct version *a, const struct version *b)
{
    int order = ORDER_OF(a->epoch, b->epoch);
    for (size_t i = 0; order == 0 && i < MAX_OF(a->release_count, b->release_count); i++)
        order = ORDER_OF(release_part(a, i), release_part(b, i));
    const int suffixes[] = {ORDER_OF(phase_rank(a), phase_rank(b)), ORDER_OF(a->pre, b->pre),
                            ORDER_OF(a->is_post, b->is_post),       ORDER_OF(a->post, b->post),
                            ORDER_OF(b->is_dev, a->is_dev),         ORDER_OF(a->dev, b->dev)};
    for (size_t i = 0; order == 0 && i < ARRAY_COUNT(suffixes); i++)
        order = suffixes[i];
    return order ? order : order_locals(a->local, b->local);
}

int version_compare(const char *a, const char *b)
{
    struct arena arena = {0};
    struct version left;
    struct version right;
    bool left_is_valid = version_parse(&left, slice_of_string(a), &arena);
    bool right_is_valid = version_parse(&right, slice_of_string(b), &arena);
    int order = left_is_valid - right_is_valid;
    if (order == 0)
        order = left_is_valid ? version_order(&left, &right) : strcmp(a, b);
    arena_release(&arena);
    return order;
}

bool version_is_valid(const char *text)
{
    struct arena arena = {0};
    struct version version;
    bool valid = version_parse(&version, slice_of_string(text), &arena);
    arena_release(&arena);
    return valid;
}
