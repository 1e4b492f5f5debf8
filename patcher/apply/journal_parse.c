#include <inttypes.h>

#include "patcher/apply/journal.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"

#define DAMAGED(cause)                                                                             \
    "the journal is damaged: " cause                                                               \
    ". To start again, reinstall the repaired packages and remove .wheelfix"

/* Each `take_` function reads one field off `line`, and is false if it is absent or malformed. */
struct parser {
    struct journal *journal;
    struct arena *arena;
    struct slice line;
    uint64_t format;
    bool pending;
    struct journal_entry *open; /* the entry that `link`, `bytes`, `row` and `cut` belong to */
};

/* Removes from `text` what precedes the first `separator`, and the separator. */
static struct slice split_off(struct slice *text, char separator)
{
    struct slice piece = *text;
    const uint8_t *end = text->size ? memchr(text->data, separator, text->size) : NULL;
    if (end) {
        piece.size = (size_t)(end - text->data);
        *text = (struct slice){end + 1, text->size - piece.size - 1};
    } else {
        text->size = 0;
    }
    return piece;
}

static bool is_word(struct slice field, const char *word)
{
    return field.size == strlen(word) && memcmp(field.data, word, field.size) == 0;
}

static bool take_word(struct parser *parser, const char *word)
{
    struct slice rest = parser->line;
    if (!is_word(split_off(&rest, ' '), word))
        return false;
    parser->line = rest;
    return true;
}

static bool take_number(struct parser *parser, uint64_t *number)
{
    struct slice field = split_off(&parser->line, ' ');
    *number = 0;
    for (size_t i = 0; i < field.size; i++) {
        uint64_t digit = (uint64_t)field.data[i] - '0';
        if (digit > 9 || *number > ((uint64_t)INT64_MAX - digit) / 10)
            return false;
        *number = *number * 10 + digit;
    }
    return field.size > 0;
}

static bool take_time(struct parser *parser, struct timespec *time)
{
    bool negative = parser->line.size && parser->line.data[0] == '-';
    if (negative)
        split_off(&parser->line, '-');
    uint64_t seconds;
    uint64_t nanoseconds;
    if (!take_number(parser, &seconds) || !take_number(parser, &nanoseconds)
        || nanoseconds > 999999999)
        return false;
    time->tv_sec = (time_t)(negative ? -(int64_t)seconds : (int64_t)seconds);
    time->tv_nsec = (long)nanoseconds;
    return true;
}

static bool take_mode(struct parser *parser, mode_t most, mode_t *mode)
{
    struct slice field = split_off(&parser->line, ' ');
    *mode = 0;
    for (size_t i = 0; i < field.size; i++) {
        if (field.data[i] < '0' || field.data[i] > '7' || *mode > most / 8)
            return false;
        *mode = *mode * 8 + (mode_t)(field.data[i] - '0');
    }
    return field.size > 0;
}

static int hex_value(uint8_t digit)
{
    if (text_is_digit((char)digit))
        return digit - '0';
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

static bool decode_byte(struct slice field, size_t at, uint8_t *byte)
{
    struct slice pair;
    if (!slice_cut(field, at, 2, &pair) || hex_value(pair.data[0]) < 0
        || hex_value(pair.data[1]) < 0)
        return false;
    *byte = (uint8_t)(hex_value(pair.data[0]) * 16 + hex_value(pair.data[1]));
    return true;
}

static bool take_hex(struct parser *parser, struct slice *bytes)
{
    struct slice field = split_off(&parser->line, ' ');
    uint8_t *decoded = arena_alloc(parser->arena, field.size / 2 + 1, 1);
    for (size_t at = 0; at < field.size; at += 2)
        if (!decode_byte(field, at, &decoded[at / 2]))
            return false;
    *bytes = (struct slice){decoded, field.size / 2};
    return field.size > 0;
}

static bool take_digest(struct parser *parser, struct digest *digest)
{
    struct slice bytes;
    if (!take_hex(parser, &bytes) || bytes.size != sizeof digest->bytes)
        return false;
    memcpy(digest->bytes, bytes.data, bytes.size);
    return true;
}

/* A zero byte follows the result. */
static bool take_text(struct parser *parser, struct slice *text)
{
    struct slice field = split_off(&parser->line, ' ');
    uint8_t *decoded = arena_alloc(parser->arena, field.size + 1, 1);
    *text = (struct slice){decoded, 0};
    if (is_word(field, "-"))
        return true;
    for (size_t at = 0; at < field.size; text->size++) {
        bool escaped = field.data[at] == '%';
        decoded[text->size] = field.data[at];
        if (escaped && !decode_byte(field, at + 1, &decoded[text->size]))
            return false;
        at += escaped ? 3 : 1;
    }
    return field.size > 0;
}

static bool take_string(struct parser *parser, const char **string)
{
    struct slice text;
    if (!take_text(parser, &text))
        return false;
    *string = (const char *)text.data;
    return text.size > 0 && strlen(*string) == text.size;
}

static bool take_folder(struct parser *parser, const char **path)
{
    return take_string(parser, path) && **path != '/'
        && text_equal(*path, path_fold(parser->arena, *path));
}

static bool take_path(struct parser *parser, const char **path)
{
    return take_folder(parser, path) && !text_equal(path_name(*path), ".")
        && !text_equal(path_name(*path), "..");
}

static bool take_record_path(struct parser *parser, const char **path)
{
    return take_path(parser, path) && text_equal(path_name(*path), "RECORD");
}

static bool take_listed_file(struct parser *parser, struct journal_entry *entry)
{
    return take_path(parser, &entry->path)
        && (take_word(parser, "-") || take_record_path(parser, &entry->record));
}

static bool take_written_file(struct parser *parser, struct journal_entry *entry)
{
    return take_listed_file(parser, entry) && take_number(parser, &entry->size)
        && take_digest(parser, &entry->digest);
}

static bool take_old_file(struct parser *parser, struct journal_entry *entry)
{
    if (!take_text(parser, &entry->content))
        return false;
    entry->old_size = entry->content.size;
    return take_time(parser, &entry->former.modified);
}

static bool parse_replacement(struct parser *parser, struct journal_entry *entry)
{
    return take_written_file(parser, entry) && take_old_file(parser, entry);
}

static bool parse_removal(struct parser *parser, struct journal_entry *entry)
{
    return take_listed_file(parser, entry) && take_mode(parser, 0777, &entry->mode)
        && take_old_file(parser, entry);
}

static bool parse_emptied_folder(struct parser *parser, struct journal_entry *entry)
{
    return take_path(parser, &entry->path) && take_mode(parser, 07777, &entry->mode);
}

static bool parse_edit(struct parser *parser, struct journal_entry *entry)
{
    return take_written_file(parser, entry) && take_number(parser, &entry->old_size)
        && entry->old_size <= entry->size && take_time(parser, &entry->former.modified);
}

static bool parse_record(struct parser *parser, struct journal_entry *entry)
{
    return take_record_path(parser, &entry->path) && take_digest(parser, &entry->digest)
        && take_time(parser, &entry->former.modified);
}

static bool parse_link(struct parser *parser, struct journal_entry *entry)
{
    return entry
        && (entry->kind == JOURNAL_EDIT || entry->kind == JOURNAL_RECORD
            || entry->kind == JOURNAL_REPLACEMENT || entry->kind == JOURNAL_REMOVAL)
        && !entry->former.link && take_string(parser, &entry->former.link)
        && take_time(parser, &entry->former.link_modified);
}

static bool parse_range(struct parser *parser, struct journal_entry *entry)
{
    struct old_range range;
    if (!entry || entry->kind != JOURNAL_EDIT || !take_number(parser, &range.offset)
        || !take_hex(parser, &range.bytes)
        || !range_fits(range.offset, range.bytes.size, entry->old_size))
        return false;
    if (entry->ranges.count) {
        const struct old_range *last = &entry->ranges.items[entry->ranges.count - 1];
        if (range.offset <= last->offset + last->bytes.size)
            return false;
    }
    LIST_PUSH(parser->arena, &entry->ranges, range);
    return true;
}

static bool parse_row(struct parser *parser, struct journal_entry *entry)
{
    struct row_change row = {0};
    if (!entry || entry->kind != JOURNAL_RECORD || !take_path(parser, &row.file)
        || !take_text(parser, &row.written) || !row.written.size || !take_text(parser, &row.old))
        return false;
    LIST_PUSH(parser->arena, &entry->rows, row);
    return true;
}

static bool parse_cut(struct parser *parser, struct journal_entry *entry)
{
    struct row_change row = {0};
    if (!entry || entry->kind != JOURNAL_RECORD || !take_path(parser, &row.file)
        || !take_number(parser, &row.offset) || !take_text(parser, &row.old) || !row.old.size)
        return false;
    LIST_PUSH(parser->arena, &entry->rows, row);
    return true;
}

static bool parse_pending(struct parser *parser)
{
    if (parser->pending)
        return false;
    parser->pending = true;
    parser->open = NULL;
    return true;
}

static struct journal_entry *open_entry(struct parser *parser, enum journal_kind kind)
{
    struct journal *journal = parser->journal;
    LIST_PUSH(parser->arena, journal, (struct journal_entry){.kind = kind});
    if (!parser->pending)
        journal->settled = journal->count;
    parser->open = &journal->items[journal->count - 1];
    return parser->open;
}

static bool parse_line_of_format_2(struct parser *parser)
{
    if (take_word(parser, "replace"))
        return parse_replacement(parser, open_entry(parser, JOURNAL_REPLACEMENT));
    if (take_word(parser, "remove"))
        return parse_removal(parser, open_entry(parser, JOURNAL_REMOVAL));
    if (take_word(parser, "emptied"))
        return parse_emptied_folder(parser, open_entry(parser, JOURNAL_EMPTIED_FOLDER));
    return take_word(parser, "cut") && parse_cut(parser, parser->open);
}

static bool parse_line(struct parser *parser)
{
    if (take_word(parser, "staging"))
        return take_folder(parser, &open_entry(parser, JOURNAL_STAGING)->path);
    if (take_word(parser, "folder"))
        return take_path(parser, &open_entry(parser, JOURNAL_NEW_FOLDER)->path);
    if (take_word(parser, "add"))
        return take_written_file(parser, open_entry(parser, JOURNAL_NEW_FILE));
    if (take_word(parser, "edit"))
        return parse_edit(parser, open_entry(parser, JOURNAL_EDIT));
    if (take_word(parser, "record"))
        return parse_record(parser, open_entry(parser, JOURNAL_RECORD));
    if (take_word(parser, "link"))
        return parse_link(parser, parser->open);
    if (take_word(parser, "bytes"))
        return parse_range(parser, parser->open);
    if (take_word(parser, "row"))
        return parse_row(parser, parser->open);
    if (take_word(parser, "pending"))
        return parse_pending(parser);
    return parser->format >= 2 && parse_line_of_format_2(parser);
}

static bool check_format(struct parser *parser, struct slice text, struct error *err)
{
    parser->line = split_off(&text, '\n');
    if (!take_word(parser, "wheelfix") || !take_word(parser, "journal")
        || !take_number(parser, &parser->format) || parser->format == 0)
        return error_set(err, DAMAGED("it does not start as one"));
    if (parser->format > JOURNAL_FORMAT)
        return error_set(err,
                         "the journal has format %" PRIu64 " and this wheelfix reads formats up to "
                         "%d: use a newer wheelfix",
                         parser->format, JOURNAL_FORMAT);
    return true;
}

/* Removes the last line from `text`, if it holds the checksum of the rest. */
static bool take_checksum(struct parser *parser, struct slice *text)
{
    struct digest stated;
    size_t length = strlen("end \n") + 2 * sizeof stated.bytes;
    if (text->size <= length || text->data[text->size - 1] != '\n')
        return false;
    text->size -= length;
    parser->line = (struct slice){text->data + text->size, length - 1};
    struct digest actual = digest_of(*text);
    return take_word(parser, "end") && take_digest(parser, &stated)
        && digest_equal(&stated, &actual);
}

bool journal_parse(struct journal *journal, struct slice text, struct arena *arena,
                   struct error *err)
{
    *journal = (struct journal){0};
    struct parser parser = {.journal = journal, .arena = arena};
    /* The format comes first, since a later one may have another checksum. */
    if (!check_format(&parser, text, err))
        return false;
    if (!take_checksum(&parser, &text))
        return error_set(err, DAMAGED("its checksum is wrong"));
    split_off(&text, '\n');
    for (size_t number = 2; text.size; number++) {
        parser.line = split_off(&text, '\n');
        if (!parse_line(&parser) || parser.line.size)
            return error_set(err, DAMAGED("line %zu is not valid"), number);
    }
    return true;
}
