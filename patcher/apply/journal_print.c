#include <inttypes.h>

#include "patcher/apply/journal.h"

static void print_hex(struct buffer *text, struct slice bytes)
{
    static const char digits[] = "0123456789abcdef";
    uint8_t *out = buffer_extend(text, 1 + 2 * bytes.size);
    *out++ = ' ';
    for (size_t i = 0; i < bytes.size; i++) {
        *out++ = (uint8_t)digits[bytes.data[i] >> 4];
        *out++ = (uint8_t)digits[bytes.data[i] & 15];
    }
}

static void print_digest(struct buffer *text, const struct digest *digest)
{
    print_hex(text, (struct slice){digest->bytes, sizeof digest->bytes});
}

static void print_text(struct buffer *text, struct slice bytes)
{
    buffer_append_string(text, bytes.size ? " " : " -");
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        if (byte <= ' ' || byte > '~' || byte == '%' || (byte == '-' && bytes.size == 1))
            buffer_printf(text, "%%%02x", byte);
        else
            buffer_append(text, &byte, 1);
    }
}

static void print_path(struct buffer *text, const char *path)
{
    print_text(text, slice_of_string(path ? path : ""));
}

static void print_time(struct buffer *text, struct timespec time)
{
    buffer_printf(text, " %" PRId64 " %ld", (int64_t)time.tv_sec, (long)time.tv_nsec);
}

static void print_former(struct buffer *text, const struct former_file *former)
{
    print_time(text, former->modified);
    if (former->link) {
        buffer_append_string(text, "\nlink");
        print_path(text, former->link);
        print_time(text, former->link_modified);
    }
}

static void print_written_file(struct buffer *text, const struct journal_entry *entry)
{
    print_path(text, entry->record);
    buffer_printf(text, " %" PRIu64, entry->size);
    print_digest(text, &entry->digest);
}

static void print_edit(struct buffer *text, const struct journal_entry *entry)
{
    print_written_file(text, entry);
    buffer_printf(text, " %" PRIu64, entry->old_size);
    print_former(text, &entry->former);
    LIST_EACH (range, &entry->ranges) {
        buffer_printf(text, "\nbytes %" PRIu64, range->offset);
        print_hex(text, range->bytes);
    }
}

static void print_record(struct buffer *text, const struct journal_entry *entry)
{
    print_digest(text, &entry->digest);
    print_former(text, &entry->former);
    LIST_EACH (row, &entry->rows) {
        buffer_append_string(text, row->written.size ? "\nrow" : "\ncut");
        print_path(text, row->file);
        if (row->written.size)
            print_text(text, row->written);
        else
            buffer_printf(text, " %" PRIu64, row->offset);
        print_text(text, row->old);
    }
}

static void print_mode(struct buffer *text, mode_t mode)
{
    buffer_printf(text, " %o", (unsigned)mode);
}

static void print_fields(struct buffer *text, const struct journal_entry *entry)
{
    switch (entry->kind) {
    case JOURNAL_STAGING:
    case JOURNAL_NEW_FOLDER:
        break;
    case JOURNAL_NEW_FILE:
        print_written_file(text, entry);
        break;
    case JOURNAL_EDIT:
        print_edit(text, entry);
        break;
    case JOURNAL_RECORD:
        print_record(text, entry);
        break;
    case JOURNAL_REPLACEMENT:
        print_written_file(text, entry);
        print_text(text, entry->content);
        print_former(text, &entry->former);
        break;
    case JOURNAL_REMOVAL:
        print_path(text, entry->record);
        print_mode(text, entry->mode);
        print_text(text, entry->content);
        print_former(text, &entry->former);
        break;
    case JOURNAL_EMPTIED_FOLDER:
        print_mode(text, entry->mode);
    }
}

static void print_entry(struct buffer *text, const struct journal_entry *entry)
{
    static const char *const keywords[] = {
        [JOURNAL_STAGING] = "staging", [JOURNAL_NEW_FOLDER] = "folder",
        [JOURNAL_NEW_FILE] = "add",    [JOURNAL_EDIT] = "edit",
        [JOURNAL_RECORD] = "record",   [JOURNAL_REPLACEMENT] = "replace",
        [JOURNAL_REMOVAL] = "remove",  [JOURNAL_EMPTIED_FOLDER] = "emptied",
    };
    buffer_append_string(text, keywords[entry->kind]);
    print_path(text, entry->path);
    print_fields(text, entry);
    buffer_append_string(text, "\n");
}

static int format_of(const struct journal *journal)
{
    LIST_EACH (entry, journal) {
        if (entry->kind >= JOURNAL_REPLACEMENT)
            return 2;
        LIST_EACH (row, &entry->rows)
            if (row->written.size == 0)
                return 2;
    }
    return 1;
}

void journal_print(const struct journal *journal, struct buffer *text)
{
    buffer_printf(text, "wheelfix journal %d\n", format_of(journal));
    for (size_t i = 0; i < journal->count; i++) {
        if (i == journal->settled)
            buffer_append_string(text, "pending\n");
        print_entry(text, &journal->items[i]);
    }
    struct digest checksum = digest_of(buffer_slice(text));
    buffer_append_string(text, "end");
    print_digest(text, &checksum);
    buffer_append_string(text, "\n");
}
