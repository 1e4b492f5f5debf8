#include "wheel/metadata/header.h"

#include "wheel/metadata/ascii.h"
#include "wheel/metadata/encoding.h"

const struct header_format metadata_format = {{"Metadata-Version", "Name", "Version"},
                                              .exact_values = true};
const struct header_format wheel_file_format = {{"Wheel-Version"}, .exact_keys = true};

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
    size_t value_end = ascii_line_end(text, last_line);
    line->value = ascii_between(text, colon + 1, value_end);
    line->ending = ascii_between(text, value_end, line->end);
    return true;
}

bool header_is(const struct header_line *line, const char *key)
{
    return line->kind == HEADER_FIELD && ascii_equal_any_case(line->key, key);
}

/* The index of the line's key among the required ones, or that of the NULL after them. */
static unsigned key_index(const struct header_line *line, const struct header_format *format)
{
    unsigned index = 0;
    while (format->required[index] && !header_is(line, format->required[index]))
        index++;
    return index;
}

size_t header_fields_end(struct slice text, const struct header_format *format)
{
    unsigned missing = 0;
    for (unsigned i = 0; format->required[i]; i++)
        missing |= 1U << i;
    size_t usual_end = 0; /* set by the first blank line after a field */
    size_t end = 0;
    for (struct header_line line = {0}; header_next(text, &line) && line.kind != HEADER_OTHER;) {
        if (line.kind == HEADER_FIELD) {
            missing &= ~(1U << key_index(&line, format));
            end = line.end;
        } else if (!usual_end) {
            usual_end = end;
            if (!missing)
                break;
        }
    }
    return missing && usual_end ? usual_end : end;
}

const char *header_fault(struct slice text, const struct header_format *format)
{
    if (header_fields_end(text, format))
        return NULL;
    if (!ascii_trim(ascii_between(text, ascii_bom_size(text), text.size)).size)
        return "it is empty";
    const char *fault = encoding_fault(text);
    return fault ? fault : "its first line is not of the form `Key: value`";
}

static void append_tidy_field(const struct header_line *line, const struct header_format *format,
                              struct buffer *out)
{
    const char *required = format->required[key_index(line, format)];
    struct slice key = required && format->exact_keys ? slice_of_string(required) : line->key;
    struct slice value = line->value;
    while (required && format->exact_values && value.size
           && ascii_is_space(value.data[value.size - 1]))
        value.size--;
    buffer_append(out, key.data, key.size);
    buffer_append_string(out, ":");
    buffer_append(out, value.data, value.size);
    buffer_append(out, line->ending.data, line->ending.size);
}

void header_tidy(struct slice text, const struct header_format *format, struct buffer *out)
{
    size_t end = header_fields_end(text, format);
    for (struct header_line line = {0}; header_next(ascii_between(text, 0, end), &line);)
        if (line.kind == HEADER_FIELD)
            append_tidy_field(&line, format, out);
    buffer_append(out, ascii_between(text, end, text.size).data, text.size - end);
}
