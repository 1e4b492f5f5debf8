/* Classes of characters and small steps over slices of text. None depends on the locale. */
#ifndef WHEELFIX_WHEEL_METADATA_ASCII_H
#define WHEELFIX_WHEEL_METADATA_ASCII_H

#include "patcher/base/arena.h"
#include "patcher/base/slice.h"
#include "patcher/base/text.h"

static inline int ascii_lower(int c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static inline bool ascii_is_alnum(int c)
{
    return text_is_digit(c) || (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z');
}

/* Whether `text` is not empty and holds only letters, digits and the characters of `others`. */
static inline bool ascii_is_word(const char *text, const char *others)
{
    for (const char *at = text; *at; at++)
        if (!ascii_is_alnum(*at) && !strchr(others, *at))
            return false;
    return *text != '\0';
}

static inline bool ascii_is_newline(int c)
{
    return c == '\r' || c == '\n';
}

static inline bool ascii_is_space(int c)
{
    return c == ' ' || c == '\t' || ascii_is_newline(c);
}

static inline bool ascii_same(struct slice a, struct slice b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool ascii_equal(struct slice text, const char *word)
{
    return ascii_same(text, slice_of_string(word));
}

static inline bool ascii_equal_any_case(struct slice text, const char *word)
{
    size_t at = 0;
    while (at < text.size && word[at] && ascii_lower(text.data[at]) == ascii_lower(word[at]))
        at++;
    return at == text.size && !word[at];
}

/* The bytes from `start` up to `end`, which the caller has found inside `text`. */
static inline struct slice ascii_between(struct slice text, size_t start, size_t end)
{
    return (struct slice){start ? text.data + start : text.data, end - start};
}

static inline struct slice ascii_trim(struct slice text)
{
    size_t start = 0;
    size_t end = text.size;
    while (start < end && ascii_is_space(text.data[start]))
        start++;
    while (start < end && ascii_is_space(text.data[end - 1]))
        end--;
    return ascii_between(text, start, end);
}

static inline char *ascii_copy(struct arena *arena, struct slice text)
{
    return arena_substring(arena, text.size ? (const char *)text.data : "", text.size);
}

/* The length of the UTF-8 byte order mark that `text` starts with, or 0. */
static inline size_t ascii_bom_size(struct slice text)
{
    return text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* Where the line that holds `at` ends, before its LF, CRLF or CR. */
static inline size_t ascii_line_end(struct slice text, size_t at)
{
    while (at < text.size && !ascii_is_newline(text.data[at]))
        at++;
    return at;
}

/* Where the line after the one that holds `at` starts. */
static inline size_t ascii_next_line(struct slice text, size_t at)
{
    at = ascii_line_end(text, at);
    if (at + 1 < text.size && text.data[at] == '\r' && text.data[at + 1] == '\n')
        return at + 2;
    return at < text.size ? at + 1 : at;
}

/* CRLF if the first line ends so, else LF. */
static inline const char *ascii_line_ending(struct slice text)
{
    return ascii_next_line(text, 0) - ascii_line_end(text, 0) == 2 ? "\r\n" : "\n";
}

#endif
