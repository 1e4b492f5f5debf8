#include "wheel/metadata/record.h"

#include <inttypes.h>

#include "wheel/metadata/ascii.h"

/* Reads the inside of quotes, from after the opening one, and returns where they end. */
static size_t read_quoted(struct slice text, size_t at, struct buffer *field)
{
    while (at < text.size) {
        const uint8_t *quote = memchr(text.data + at, '"', text.size - at);
        size_t end = quote ? (size_t)(quote - text.data) : text.size;
        buffer_append(field, text.data + at, end - at);
        if (end + 1 >= text.size || text.data[end + 1] != '"')
            return MIN_OF(end + 1, text.size);
        buffer_append_string(field, "\"");
        at = end + 2;
    }
    return at;
}

/* Returns the offset of the comma or line ending after the field. */
static size_t read_field(struct slice text, size_t at, struct buffer *field)
{
    buffer_truncate(field, 0);
    if (at < text.size && text.data[at] == '"')
        at = read_quoted(text, at + 1, field);
    size_t start = at;
    while (at < text.size && text.data[at] != ',' && !ascii_is_newline(text.data[at]))
        at++;
    buffer_append(field, text.data + start, at - start);
    return at;
}

static struct record_row read_row(struct slice text, size_t start, struct buffer *field,
                                  struct arena *arena)
{
    struct record_row row = {.path = "", .hash = "", .size = "", .start = start};
    const char **columns[] = {&row.path, &row.hash, &row.size};
    size_t at = start;
    for (;; at++) {
        at = read_field(text, at, field);
        if (row.columns < ARRAY_COUNT(columns) && field->size)
            *columns[row.columns] = arena_string(arena, buffer_text(field));
        row.columns++;
        if (at == text.size || text.data[at] != ',')
            break;
    }
    row.end = ascii_next_line(text, at);
    return row;
}

void record_parse(struct record *record, struct slice text, struct arena *arena)
{
    *record = (struct record){0};
    struct buffer field = {0};
    for (size_t at = ascii_bom_size(text); at < text.size;) {
        size_t next = ascii_next_line(text, at);
        if (ascii_trim(ascii_between(text, at, next)).size) {
            struct record_row row = read_row(text, at, &field, arena);
            LIST_PUSH(arena, record, row);
            next = row.end;
        }
        at = next;
    }
    buffer_release(&field);
}

static void append_path(struct buffer *text, const char *path)
{
    /* Unquoted, a mark at the start of the first row would be read as the file's. */
    if (!strpbrk(path, ",\"\r\n") && !ascii_bom_size(slice_of_string(path))) {
        buffer_append_string(text, path);
        return;
    }
    buffer_append_string(text, "\"");
    for (; *path; path++)
        buffer_append(text, *path == '"' ? "\"\"" : path, *path == '"' ? 2 : 1);
    buffer_append_string(text, "\"");
}

void record_append_hashed_row(struct buffer *text, const char *path, const struct record_hash *hash,
                              uint64_t size, const char *line_ending)
{
    append_path(text, path);
    buffer_append_string(text, ",");
    record_hash_format(hash, text);
    buffer_printf(text, ",%" PRIu64 "%s", size, line_ending);
}

void record_append_row(struct buffer *text, const char *path, const struct digest *digest,
                       uint64_t size, const char *line_ending)
{
    if (digest) {
        struct record_hash hash = {.algorithm = &nettle_sha256};
        memcpy(hash.bytes, digest->bytes, sizeof digest->bytes);
        record_append_hashed_row(text, path, &hash, size, line_ending);
    } else {
        append_path(text, path);
        buffer_printf(text, ",,%s", line_ending);
    }
}
