#include "wheel/header.h"

#include "wheel/ascii.h"

const char *const METADATA_KEYS[] = {"Metadata-Version", "Name", "Version", NULL};
const char *const WHEEL_KEYS[] = {"Wheel-Version", NULL};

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

/* The index of the line's key among `keys`, or that of the NULL after them. */
static unsigned key_index(const struct header_line *line, const char *const *keys)
{
    unsigned index = 0;
    while (keys[index] && !header_is(line, keys[index]))
        index++;
    return index;
}

size_t header_fields_end(struct slice text, const char *const *required)
{
    unsigned missing = (1U << key_index(&(struct header_line){.kind = HEADER_OTHER}, required)) - 1;
    size_t usual_end = 0; /* set by the first blank line after a field */
    size_t end = 0;
    for (struct header_line line = {0}; header_next(text, &line) && line.kind != HEADER_OTHER;) {
        if (line.kind == HEADER_FIELD) {
            missing &= ~(1U << key_index(&line, required));
            end = line.end;
        } else if (!usual_end) {
            usual_end = end;
            if (!missing)
                break;
        }
    }
    return missing && usual_end ? usual_end : end;
}

static void append_tidy_field(struct slice text, const struct header_line *line, const char *key,
                              struct buffer *out)
{
    struct slice value = ascii_trim(line->value);
    size_t value_end = (size_t)(line->value.data - text.data) + line->value.size;
    bool trailing_space = value.data + value.size != text.data + value_end;
    if (ascii_equal(line->key, key) && !trailing_space) {
        buffer_append(out, text.data + line->start, line->end - line->start);
        return;
    }
    buffer_printf(out, "%s:%s", key, value.size ? " " : "");
    buffer_append(out, value.data, value.size);
    buffer_append(out, text.data + value_end, line->end - value_end);
}

void header_tidy(struct slice text, const char *const *required, struct buffer *out)
{
    size_t end = header_fields_end(text, required);
    for (struct header_line line = {0}; header_next(ascii_between(text, 0, end), &line);) {
        const char *key = required[key_index(&line, required)];
        if (key)
            append_tidy_field(text, &line, key, out);
        else if (line.kind == HEADER_FIELD)
            buffer_append(out, text.data + line.start, line.end - line.start);
    }
    buffer_append(out, ascii_between(text, end, text.size).data, text.size - end);
}
