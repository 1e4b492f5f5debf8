#include "wheel/metadata/metadata.h"

#include <stdio.h>

#include "wheel/metadata/ascii.h"
#include "wheel/metadata/file_name.h"
#include "wheel/metadata/header.h"
#include "wheel/metadata/specifier.h"
#include "wheel/metadata/version.h"

/* A section's marker is copied into each of its requirements. Past this length they are all
 * unreadable. */
enum { HEADING_LIMIT = 1024 };

/* The value on one line, without the spaces around it. */
static char *unfold(struct arena *arena, struct slice value)
{
    char *text = ascii_copy(arena, ascii_trim(value));
    for (char *at = text; *at; at++)
        if (ascii_is_space(*at))
            *at = ' ';
    return text;
}

static void add_requirement(struct metadata *metadata, const char *text, struct arena *arena)
{
    struct requirement requirement;
    if (requirement_parse(&requirement, text, arena))
        LIST_PUSH(arena, &metadata->requirements, requirement);
    else
        LIST_PUSH(arena, &metadata->unreadable, text);
}

void metadata_parse(struct metadata *metadata, struct slice text, struct arena *arena)
{
    *metadata = (struct metadata){0};
    struct slice fields = ascii_between(text, 0, header_fields_end(text, &metadata_format));
    for (struct header_line line = {0}; header_next(fields, &line);) {
        if (!ascii_trim(line.value).size)
            continue;
        if (header_is(&line, "Name") && !metadata->name)
            metadata->name = distribution_name_read(arena, unfold(arena, line.value));
        else if (header_is(&line, "Metadata-Version") && !metadata->format)
            metadata->format = unfold(arena, line.value);
        else if (header_is(&line, "Version") && !metadata->version)
            metadata->version = unfold(arena, line.value);
        else if (header_is(&line, "Requires-Python") && !metadata->requires_python)
            metadata->requires_python = unfold(arena, line.value);
        else if (header_is(&line, "Requires-Dist"))
            add_requirement(metadata, unfold(arena, line.value), arena);
    }
}

/* Either may be "". */
static const char *both_markers(const char *a, const char *b, struct arena *arena)
{
    if (!*a || !*b)
        return *a ? a : b;
    return arena_printf(arena, "(%s) and (%s)", a, b);
}

/* The marker that a heading stands for. `heading` is without its brackets. */
static const char *section_marker(struct slice heading, struct arena *arena)
{
    const uint8_t *colon = memchr(heading.data, ':', heading.size);
    size_t end = colon ? (size_t)(colon - heading.data) : heading.size;
    const char *extra = unfold(arena, ascii_between(heading, 0, end));
    return both_markers(colon ? unfold(arena, ascii_between(heading, end + 1, heading.size)) : "",
                        *extra ? arena_printf(arena, "extra == \"%s\"", extra) : "", arena);
}

static const char *with_marker(const char *line, const char *marker, struct arena *arena)
{
    struct requirement own;
    if (!*marker || !requirement_parse(&own, line, arena))
        return line;
    size_t length = strlen(own.text) - strlen(own.marker);
    return arena_printf(arena, "%.*s%s%s", (int)length, own.text, *own.marker ? "" : " ; ",
                        both_markers(own.marker, marker, arena));
}

void metadata_add_requires_txt(struct metadata *metadata, struct slice text, struct arena *arena)
{
    if (metadata->requirements.count || metadata->unreadable.count)
        return;
    const char *marker = "";
    for (size_t at = ascii_bom_size(text); at < text.size; at = ascii_next_line(text, at)) {
        struct slice line = ascii_trim(ascii_between(text, at, ascii_line_end(text, at)));
        if (line.size == 0 || line.data[0] == '#')
            continue;
        if (line.data[0] == '[' && line.data[line.size - 1] == ']')
            marker = line.size <= HEADING_LIMIT
                       ? section_marker(ascii_between(line, 1, line.size - 1), arena)
                       : "...";
        else
            add_requirement(metadata, with_marker(unfold(arena, line), marker, arena), arena);
    }
}

bool metadata_version_is_word(const char *version)
{
    return ascii_is_word(version, ".+!_-");
}

bool metadata_allows_python(const struct metadata *metadata, unsigned minor)
{
    char releases[32];
    snprintf(releases, sizeof releases, "~=3.%u.0", minor);
    return specifiers_overlap(metadata->requires_python, releases);
}

static void add_fields(struct slice text, const char *key, const struct strings *values,
                       struct buffer *out)
{
    struct slice fields = ascii_between(text, 0, header_fields_end(text, &metadata_format));
    size_t place = fields.size;
    for (struct header_line line = {0}; header_next(fields, &line);)
        if (header_is(&line, key))
            place = line.end;

    const char *ending = ascii_line_ending(text);
    buffer_append(out, text.data, place);
    if (values->count && place && !ascii_is_newline(text.data[place - 1]))
        buffer_append_string(out, ending);
    LIST_EACH (value, values)
        buffer_printf(out, "%s: %s%s", key, *value, ending);
    if (values->count && place == 0) /* or indented text would continue the new field */
        buffer_append_string(out, ending);
    buffer_append(out, ascii_between(text, place, text.size).data, text.size - place);
}

void metadata_edit(struct slice text, const struct strings *requirements, struct buffer *out)
{
    add_fields(text, "Requires-Dist", requirements, out);
}

/* Whether Metadata-Version is older than `version`. `*value` is then its value, inside `text`. */
static bool format_predates(struct slice text, const char *version, struct slice *value)
{
    struct slice fields = ascii_between(text, 0, header_fields_end(text, &metadata_format));
    for (struct header_line line = {0}; header_next(fields, &line);) {
        if (header_is(&line, "Metadata-Version")) {
            struct arena scratch = {0};
            *value = ascii_trim(line.value);
            bool is_older = version_compare(ascii_copy(&scratch, *value), version) < 0;
            arena_release(&scratch);
            return is_older && value->size;
        }
    }
    return false;
}

void metadata_admit_requirements(struct slice text, const struct strings *requirements,
                                 struct buffer *out)
{
    static const char first_with_requirements[] = "1.2";
    struct slice value;
    size_t rest = 0;
    if (requirements->count && format_predates(text, first_with_requirements, &value)) {
        buffer_append(out, text.data, (size_t)(value.data - text.data));
        buffer_append_string(out, first_with_requirements);
        rest = (size_t)(value.data - text.data) + value.size;
    }
    buffer_append(out, ascii_between(text, rest, text.size).data, text.size - rest);
}

void metadata_add_licences(struct slice text, const struct strings *names, struct buffer *out)
{
    bool has_field = !format_predates(text, "2.4", &(struct slice){0});
    add_fields(text, "License-File", has_field ? names : &(struct strings){0}, out);
}
