#include "patcher/python/tokens.h"

#include "wheel/metadata/ascii.h"

enum { TAB_WIDTH = 8, NESTED_STRING_LIMIT = 20, TOKEN_LIMIT = 250000 };

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static const char *past_line_end(const char *at, const char *end)
{
    return at + (end - at > 1 && at[0] == '\r' && at[1] == '\n' ? 2 : 1);
}

static const char *find_line_end(const char *at, const char *end)
{
    while (at < end && !is_line_end(*at))
        at++;
    return at;
}

/* Whether the name from `start` to `quote` is a string's prefix. */
static bool read_prefix(const char *start, const char *quote, bool *has_fields)
{
    *has_fields = false;
    if (quote - start > 2)
        return false;
    bool fields = false;
    for (; start < quote; start++) {
        if (!strchr("rRbBuUfFtT", *start))
            return false;
        fields |= strchr("fFtT", *start) != NULL;
    }
    *has_fields = fields;
    return true;
}

static const char *read_string(struct token *token, const char *at, const char *end,
                               unsigned nesting);

/* Passes the expression of a field, and stops at its `}` or at the `:` of its format. Since Python
 * 3.12 the expression may hold the same quotes as the string around it. */
static const char *pass_field(const char *at, const char *end, unsigned nesting)
{
    const char *word = at;
    for (unsigned depth = 0; at < end;) {
        if (is_quote(*at)) {
            struct token inner = {0};
            read_prefix(word, at, &inner.has_fields);
            word = at = read_string(&inner, at, end, nesting + 1);
            continue;
        }
        if (depth == 0 && (*at == '}' || *at == ':'))
            break;
        if (*at == '#') {
            word = at = find_line_end(at, end);
            continue;
        }
        if (*at == '(' || *at == '[' || *at == '{')
            depth++;
        else if (depth && (*at == ')' || *at == ']' || *at == '}'))
            depth--;
        if (!python_is_name_character(*at++))
            word = at;
    }
    return at;
}

/* The next `quote`, or the backslashes before it. Docstrings are a third of all source text. */
static const char *approach_quote(const char *at, const char *end, char quote)
{
    const char *next = memchr(at, quote, (size_t)(end - at));
    next = next ? next : end;
    while (next > at && next[-1] == '\\')
        next--;
    return next;
}

/* `at` is the opening quote. A string in single quotes that is not closed ends with its line. */
static const char *read_string(struct token *token, const char *at, const char *end,
                               unsigned nesting)
{
    char quote = *at;
    bool triple = end - at >= 3 && at[1] == quote && at[2] == quote;
    bool fields = token->has_fields && nesting < NESTED_STRING_LIMIT;
    size_t closing = 0;
    token->kind = TOKEN_STRING;
    token->text = at += triple ? 3 : 1;
    while (at < end) {
        char c = *at;
        if (triple && !fields && c != quote && c != '\\') {
            at = approach_quote(at + 1, end, quote);
            continue;
        }
        if (c == quote && (!triple || (end - at >= 3 && at[1] == quote && at[2] == quote))) {
            closing = triple ? 3 : 1;
            break;
        }
        if (!triple && is_line_end(c))
            break;
        if (++at == end)
            break;
        if (c == '\\' && *at != '{')
            at = past_line_end(at, end);
        else if (c == '{' && fields)
            at = *at == '{' ? at + 1 : pass_field(at, end, nesting);
    }
    token->length = (size_t)(at - token->text);
    return at + closing;
}

static const char *read_token(struct token *token, const char *at, const char *end, unsigned *depth)
{
    const char *start = at;
    while (at < end && python_is_name_character(*at))
        at++;
    *token = (struct token){.text = start, .kind = TOKEN_NAME, .depth = *depth};
    if (at < end && is_quote(*at) && read_prefix(start, at, &token->has_fields))
        return read_string(token, at, end, 0);
    if (at == start) {
        char c = *at++;
        token->kind = TOKEN_SIGN;
        if (c == '(' || c == '[' || c == '{')
            ++*depth;
        else if (c == ')' || c == ']' || c == '}')
            token->depth = *depth -= *depth > 0;
        else if (at < end && *at == '=' && strchr("=!<>:+|", c))
            at++;
    }
    token->length = (size_t)(at - start);
    return at;
}

static const char *read_indent(const char *at, const char *end, size_t *indent)
{
    for (*indent = 0; at < end; at++) {
        if (*at == ' ')
            ++*indent;
        else if (*at == '\t')
            *indent += TAB_WIDTH - *indent % TAB_WIDTH;
        else if (*at == '\f')
            *indent = 0;
        else
            break;
    }
    return at;
}

static struct token *add_token(struct tokenizer *tokenizer)
{
    if (tokenizer->line.count < tokenizer->line.capacity)
        return &tokenizer->line.items[tokenizer->line.count++];
    LIST_PUSH(tokenizer->arena, &tokenizer->line, (struct token){0});
    return &tokenizer->line.items[tokenizer->line.count - 1];
}

void tokenizer_start(struct tokenizer *tokenizer, struct slice text, struct arena *arena)
{
    const char *start = text.size ? (const char *)text.data : "";
    *tokenizer = (struct tokenizer){.at = start, .end = start + text.size, .arena = arena};
    tokenizer->at += ascii_bom_size(text);
}

bool tokenizer_next(struct tokenizer *tokenizer, struct tokens *line)
{
    const char *end = tokenizer->end;
    const char *at = read_indent(tokenizer->at, end, &tokenizer->indent);
    tokenizer->line.count = 0;
    for (unsigned depth = 0; at < end;) {
        if (is_line_end(*at)) {
            at++;
            if (tokenizer->line.count == 0)
                at = read_indent(at, end, &tokenizer->indent);
            else if (depth == 0)
                break;
        } else if ((unsigned char)*at <= ' ') {
            at++;
        } else if (*at == '#') {
            at = find_line_end(at, end);
        } else if (*at == '\\') {
            if (++at < end && is_line_end(*at))
                at = past_line_end(at, end);
        } else {
            struct token dropped;
            bool has_room = tokenizer->line.count < TOKEN_LIMIT;
            at = read_token(has_room ? add_token(tokenizer) : &dropped, at, end, &depth);
        }
    }
    tokenizer->at = at;
    size_t count = tokenizer->line.count;
    *add_token(tokenizer) = (struct token){.text = at};
    *line = (struct tokens){tokenizer->line.items, tokenizer->line.items + count};
    return count > 0;
}

struct slice tokens_text(struct tokens tokens)
{
    const struct token *before = tokens.start - 1;
    const struct token *last = tokens.end - 1;
    const char *start = before->text + before->length;
    return (struct slice){(const uint8_t *)start, (size_t)(last->text + last->length - start)};
}

const struct token *tokens_find(struct tokens tokens, const char *word)
{
    const struct token *at = tokens.start;
    while (at < tokens.end
           && !(at->depth == tokens.start->depth && at->length && *at->text == *word
                && token_is(at, word)))
        at++;
    return at;
}

struct tokens tokens_inside(const struct token *open, const struct token *limit)
{
    const struct token *at = open + 1;
    while (at < limit && at->depth > open->depth)
        at++;
    return (struct tokens){open + 1, at};
}

bool token_is_any(const struct token *token, const char *const *words)
{
    if (token->length == 0)
        return false;
    for (; *words; words++)
        if (**words == *token->text && token_is(token, *words))
            return true;
    return false;
}
