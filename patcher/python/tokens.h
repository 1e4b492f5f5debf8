/* Python text as logical lines of tokens. Any bytes are accepted, and every call makes progress. */
#ifndef WHEELFIX_PYTHON_TOKENS_H
#define WHEELFIX_PYTHON_TOKENS_H

#include "patcher/base/list.h"
#include "patcher/base/slice.h"

enum token_kind {
    TOKEN_END,
    TOKEN_NAME,   /* also a keyword, or the digits of a number */
    TOKEN_STRING, /* the text is what stands between the quotes */
    TOKEN_SIGN,   /* one character, or a comparison or assignment of two */
};

struct token {
    const char *text;
    size_t length;
    enum token_kind kind;
    unsigned depth;  /* the brackets around it; a bracket is outside itself */
    bool has_fields; /* an f-string or a t-string */
};

/* Tokens that follow each other. `end` is past the last one. */
struct tokens {
    const struct token *start, *end;
};

struct tokenizer {
    const char *at, *end;
    struct arena *arena;
    /* The current line. A TOKEN_END follows it, so a reader may look one token past any other. */
    struct {
        LIST_OF(struct token);
    } line;
    size_t indent;
};

void tokenizer_start(struct tokenizer *tokenizer, struct slice text, struct arena *arena);

/* The next line that has tokens, valid until the next call. False at the end of the text. To bound
 * memory, the tokens of a line past the first 250,000 are dropped. */
bool tokenizer_next(struct tokenizer *tokenizer, struct tokens *line);

/* Text that yields these tokens again. A name or a sign must stand before them in their line. */
struct slice tokens_text(struct tokens tokens);

/* The first token that is `word` and is in no bracket opened within `tokens`, else `tokens.end`. */
const struct token *tokens_find(struct tokens tokens, const char *word);

/* The tokens inside the bracket `open`, which ends at `limit` if not before. */
struct tokens tokens_inside(const struct token *open, const struct token *limit);

/* Whether the token is this name or sign. */
static inline bool token_is(const struct token *token, const char *word)
{
    return token->length == strlen(word) && token->kind != TOKEN_STRING
        && memcmp(token->text, word, token->length) == 0;
}

/* `words` ends with NULL. */
bool token_is_any(const struct token *token, const char *const *words);

static inline const char *token_string(struct arena *arena, const struct token *token)
{
    return arena_substring(arena, token->text, token->length);
}

static inline bool python_is_name_character(char c)
{
    unsigned byte = (unsigned char)c;
    return (byte | 0x20) - 'a' < 26 || byte - '0' < 10 || byte == '_' || byte >= 0x80;
}

#endif
