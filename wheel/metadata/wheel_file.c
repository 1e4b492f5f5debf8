#include "wheel/metadata/wheel_file.h"

#include "wheel/metadata/ascii.h"
#include "wheel/metadata/header.h"

#define PURELIB_KEY "Root-Is-Purelib"

/* pip ignores letter case, but not what follows the word. */
static bool pip_reads_pure(struct slice fields)
{
    for (struct header_line line = {0}; header_next(fields, &line);) {
        if (!header_is(&line, PURELIB_KEY))
            continue;
        struct slice value = line.value;
        while (value.size && (value.data[0] == ' ' || value.data[0] == '\t'))
            value = ascii_between(value, 1, value.size);
        return ascii_equal_any_case(value, "true");
    }
    return false;
}

/* uv does the opposite. */
static bool uv_reads_pure(struct slice fields)
{
    for (struct header_line line = {0}; header_next(fields, &line);)
        if (ascii_equal(line.key, PURELIB_KEY))
            return ascii_equal(ascii_trim(line.value), "true");
    return false;
}

enum purelib_claim wheel_file_purelib(struct slice text)
{
    struct slice fields = ascii_between(text, 0, header_fields_end(text, &wheel_file_format));
    bool pure = pip_reads_pure(fields);
    if (pure != uv_reads_pure(fields))
        return PURELIB_DISPUTED;
    return pure ? PURELIB_TRUE : PURELIB_FALSE;
}

/* More would not fit into a file name. */
enum { TAG_LINE_LIMIT = 255, TAG_PART_LIMIT = 128 };

static void add_parts(struct strings *all, const struct strings *parts, struct arena *arena)
{
    LIST_EACH (part, parts)
        if (all->count < TAG_PART_LIMIT)
            strings_add_once(arena, all, *part);
}

static void add_tag(struct wheel_name *name, const char *tag, struct arena *arena)
{
    struct wheel_name one;
    if (!ascii_is_word(tag, "-._")
        || !wheel_name_parse(&one, arena_printf(arena, "a-0-%s.whl", tag), arena) || one.build
        || one.variant)
        return;
    add_parts(&name->pythons, &one.pythons, arena);
    add_parts(&name->abis, &one.abis, arena);
    add_parts(&name->platforms, &one.platforms, arena);
}

bool wheel_file_read_tags(struct slice text, struct wheel_name *name, struct arena *arena)
{
    name->build = NULL;
    name->pythons = name->abis = name->platforms = (struct strings){0};
    size_t tag_lines = 0;
    /* Some tools append their tags after the blank line, where installers never look. */
    for (struct header_line line = {0}; header_next(text, &line);) {
        struct slice value = ascii_trim(line.value);
        if (value.size > TAG_LINE_LIMIT)
            continue;
        if (header_is(&line, "Tag") && tag_lines++ < TAG_PART_LIMIT * TAG_PART_LIMIT) {
            add_tag(name, ascii_copy(arena, value), arena);
        } else if (header_is(&line, "Build") && !name->build) {
            const char *build = ascii_copy(arena, value);
            name->build = wheel_name_is_build_tag(build) ? build : NULL;
        }
    }
    return name->pythons.count > 0;
}

static void append_field(struct buffer *out, const char *key, const char *value,
                         struct slice ending)
{
    buffer_printf(out, "%s: %s", key, value);
    buffer_append(out, ending.data, ending.size);
}

static bool has_field(struct slice fields, const char *key)
{
    for (struct header_line line = {0}; header_next(fields, &line);)
        if (header_is(&line, key))
            return true;
    return false;
}

/* Rewrites every line with the key, so that no reader finds the old value. */
static void append_replacing(struct slice text, const char *key, const char *value,
                             struct buffer *out)
{
    size_t copied = 0;
    for (struct header_line line = {0}; header_next(text, &line);) {
        if (!header_is(&line, key))
            continue;
        buffer_append(out, text.data + copied, line.start - copied);
        append_field(out, key, value, line.ending);
        copied = line.end;
    }
    buffer_append(out, ascii_between(text, copied, text.size).data, text.size - copied);
}

static void set_field(struct buffer *text, const char *key, const char *value)
{
    struct slice old = buffer_slice(text);
    struct slice fields = ascii_between(old, 0, header_fields_end(old, &wheel_file_format));
    const char *ending = ascii_line_ending(old);
    struct buffer edited = {0};
    append_replacing(fields, key, value, &edited);
    if (!has_field(fields, key)) {
        if (fields.size && !ascii_is_newline(fields.data[fields.size - 1]))
            buffer_append_string(&edited, ending);
        append_field(&edited, key, value, slice_of_string(ending));
        if (fields.size == 0) /* or indented text would continue the new field */
            buffer_append_string(&edited, ending);
    }
    append_replacing(ascii_between(old, fields.size, old.size), key, value, &edited);
    buffer_release(text);
    *text = edited;
}

void wheel_file_edit(struct slice text, bool make_platlib, const char *build_tag,
                     struct buffer *out)
{
    struct buffer edited = {0};
    buffer_append(&edited, text.data, text.size);
    if (make_platlib)
        set_field(&edited, PURELIB_KEY, "false");
    if (build_tag)
        set_field(&edited, "Build", build_tag);
    buffer_append(out, edited.data, edited.size);
    buffer_release(&edited);
}

void wheel_file_set_tags(struct slice text, const struct strings *tags, struct buffer *out)
{
    size_t place = header_fields_end(text, &wheel_file_format);
    for (struct header_line line = {0}; header_next(text, &line) && line.start < place;)
        if (header_is(&line, "Tag"))
            place = line.start;

    const char *ending = ascii_line_ending(text);
    buffer_append(out, text.data, place);
    if (place && !ascii_is_newline(text.data[place - 1]))
        buffer_append_string(out, ending);
    LIST_EACH (tag, tags)
        append_field(out, "Tag", *tag, slice_of_string(ending));
    if (header_fields_end(text, &wheel_file_format) == 0) /* as in set_field */
        buffer_append_string(out, ending);

    size_t copied = place;
    for (struct header_line line = {0}; header_next(text, &line);) {
        if (header_is(&line, "Tag")) {
            buffer_append(out, text.data + copied, line.start - copied);
            copied = line.end;
            /* The CR before it and the LF of a blank line must not become one line ending. */
            if (out->size && out->data[out->size - 1] == '\r' && copied < text.size
                && text.data[copied] == '\n')
                buffer_append_string(out, "\n");
        }
    }
    buffer_append(out, ascii_between(text, copied, text.size).data, text.size - copied);
}
