#include "patcher/python/condition.h"

#include "patcher/base/text.h"

enum { WORD_SIZE = 32, NESTING_LIMIT = 8 };

static const char *const OTHER_SYSTEMS[] = {"windows", "win",   "win32", "win64",  "nt",  "cygwin",
                                            "darwin",  "macos", "mac",   "macosx", "osx", NULL};
static const char *const LINUX_NAMES[] = {"linux", "posix", NULL};

static enum truth truth_of(bool holds)
{
    return holds ? TRUTH_YES : TRUTH_NO;
}

static enum truth negate(enum truth truth)
{
    return (enum truth)(TRUTH_YES - truth);
}

/* The token as a name in lower case and without underscores, in `word`. */
static struct token fold(const struct token *token, char word[WORD_SIZE])
{
    size_t length = 0;
    for (size_t i = 0; i < token->length && length < WORD_SIZE - 1; i++) {
        char c = token->text[i];
        if (c != '_')
            word[length++] = (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
    }
    word[length] = '\0';
    return (struct token){.text = word, .length = length, .kind = TOKEN_NAME};
}

static enum truth truth_of_system(const struct token *word)
{
    if (token_is_any(word, OTHER_SYSTEMS))
        return TRUTH_NO;
    return token_is_any(word, LINUX_NAMES) ? TRUTH_YES : TRUTH_UNKNOWN;
}

/* A name such as typing.TYPE_CHECKING, IS_WINDOWS or _is_macos(). */
static enum truth truth_of_flag(const struct token *name)
{
    static const char *const never[] = {"TYPE_CHECKING", "MYPY", "False", "0", NULL};
    if (token_is_any(name, never))
        return TRUTH_NO;
    if (token_is(name, "True") || token_is(name, "1"))
        return TRUTH_YES;
    char text[WORD_SIZE];
    struct token word = fold(name, text);
    if (text_starts(text, "is") || text_starts(text, "on")) {
        word.text += 2;
        word.length -= 2;
    } else if (memchr(name->text, text[0], name->length)) {
        return TRUTH_UNKNOWN; /* in lower case, `win` and `windows` are ordinary variables */
    }
    return truth_of_system(&word);
}

static bool asks_for_system(const struct token *name, const struct token *first)
{
    char text[WORD_SIZE];
    struct token word = fold(name, text);
    return strstr(text, "platform") || strstr(text, "system") || token_is(&word, "osname")
        || token_is(&word, "uname")
        || (name - first >= 2 && token_is(name, "name") && token_is(name - 2, "os"));
}

/* sys.platform, os.name or platform.system() against strings, by ==, `in` or startswith. */
static enum truth truth_of_comparison(struct tokens test)
{
    bool about_system = false, about_name = false, is_main = false, negated = false;
    bool any_linux = false, any_other = false, any_unknown = false, is_search = false;
    for (const struct token *at = test.start; at < test.end; at++) {
        if (at->kind != TOKEN_STRING) {
            negated ^= token_is(at, "!=") || token_is(at, "not");
            is_search |= token_is(at, "find") || token_is(at, "index") || token_is(at, "count");
            about_name |= token_is(at, "__name__");
            about_system |= at->kind == TOKEN_NAME && asks_for_system(at, test.start);
            continue;
        }
        char text[WORD_SIZE];
        struct token word = fold(at, text);
        is_main |= token_is(&word, "main");
        any_linux |= truth_of_system(&word) == TRUTH_YES;
        any_other |= truth_of_system(&word) == TRUTH_NO;
        /* Such as the "lin" of startswith(("lin", "darwin")). */
        any_unknown |= truth_of_system(&word) == TRUTH_UNKNOWN
                    && (strstr(text, "lin") || strstr("linux", text));
        /* Python has these wherever it has dlopen. */
        if (token_is(test.start, "hasattr")
            && (strstr(text, "dlopenflags") || text_starts(text, "rtld")))
            return TRUTH_YES;
    }
    if (about_name && is_main)
        return truth_of(negated);
    return about_system && !is_search && (any_linux || (any_other && !any_unknown))
             ? truth_of(any_linux != negated)
             : TRUTH_UNKNOWN;
}

static enum truth truth_of_either(struct tokens test, unsigned nesting);

static enum truth truth_of_operand(struct tokens test, unsigned nesting)
{
    bool negated = false;
    for (; test.start < test.end && token_is(test.start, "not"); test.start++)
        negated = !negated;
    if (test.start == test.end)
        return TRUTH_UNKNOWN;

    const struct token *name = test.start;
    while (test.end - name > 2 && token_is(name + 1, "."))
        name += 2;
    bool is_plain_call = test.end - name == 3 && token_is(name + 1, "(");
    enum truth truth;
    if (token_is(test.start, "(") && tokens_inside(test.start, test.end).end == test.end - 1)
        truth = truth_of_either(tokens_inside(test.start, test.end), nesting + 1);
    else if (name->kind == TOKEN_NAME && (name + 1 == test.end || is_plain_call))
        truth = truth_of_flag(name);
    else
        truth = truth_of_comparison(test);
    return negated ? negate(truth) : truth;
}

static enum truth truth_of_both(struct tokens test, unsigned nesting)
{
    for (enum truth all = TRUTH_YES;;) {
        const struct token *end = tokens_find(test, "and");
        enum truth one = truth_of_operand((struct tokens){test.start, end}, nesting);
        all = MIN_OF(all, one);
        if (end == test.end)
            return all;
        test.start = end + 1;
    }
}

static enum truth truth_of_either(struct tokens test, unsigned nesting)
{
    if (nesting > NESTING_LIMIT)
        return TRUTH_UNKNOWN;
    for (enum truth any = TRUTH_NO;;) {
        const struct token *end = tokens_find(test, "or");
        enum truth one = truth_of_both((struct tokens){test.start, end}, nesting);
        any = MAX_OF(any, one);
        if (end == test.end)
            return any;
        test.start = end + 1;
    }
}

enum truth condition_truth(struct tokens test)
{
    return truth_of_either(test, 0);
}
