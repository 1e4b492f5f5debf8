#include "wheel/header.h"

#include "wheel/ascii.h"

static bool is_key_character(uint8_t c)
{
    return c > ' ' && c <= '~' && c != ':';
}

bool header_next(struct slice text, struct header_line *line)
{
    size_t start = line->end ? line->end : ascii_bom_size(text);
    if (start >= text.size)
        return false;
    *line = (struct header_line){.start = start, .end = ascii_next_line(text, start)};

    size_t colon = start;
    while (colon < text.size && is_key_character(text.data[colon]))
        colon++;
    if (colon == start || colon == text.size || text.data[colon] != ':') {
        bool blank = ascii_trim(ascii_between(text, start, line->end)).size == 0;
        line->kind = blank ? HEADER_BLANK : HEADER_OTHER;
        return true;
    }

    size_t last_line = start;
    while (line->end < text.size && (text.data[line->end] == ' ' || text.data[line->end] == '\t')) {
        last_line = line->end;
        line->end = ascii_next_line(text, last_line);
    }
    line->kind = HEADER_FIELD;
    line->key = ascii_between(text, start, colon);
    line->value = ascii_between(text, colon + 1, ascii_line_end(text, last_line));
    return true;
}

bool header_is(const struct header_line *line, const char *key)
{
    return line->kind == HEADER_FIELD && ascii_equal_any_case(line->key, key);
}
