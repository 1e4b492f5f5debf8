#include "wheel/metadata/record_sanity.h"

#include "patcher/base/text.h"
#include "wheel/metadata/record.h"

static bool starts_as_utf16(struct slice text)
{
    return text.size >= 2
        && (memcmp(text.data, "\xff\xfe", 2) == 0 || memcmp(text.data, "\xfe\xff", 2) == 0);
}

/* Another separator, or a quote that is left open, runs the hash into the path. */
static bool path_holds_a_hash(const struct record_row *row)
{
    return strstr(row->path, "sha256=") && (row->columns < 3 || strchr(row->path, '\n'));
}

/* An empty column before the path, or spaces after the commas, hide what the row says. */
static bool is_shifted(const struct record_row *row)
{
    return (!row->path[0] && text_starts(row->size, "sha256="))
        || (row->hash[0] == ' ' && strchr(row->hash, '='));
}

static const char *fault_of_rows(const struct record *record)
{
    bool has_sound_row = record->count == 0;
    LIST_EACH (row, record) {
        if (path_holds_a_hash(row) || is_shifted(row))
            return "a row is not a path, a hash and a size with commas between them";
        has_sound_row |= row->columns >= 3;
    }
    return has_sound_row ? NULL : "no row is a path, a hash and a size with commas between them";
}

const char *record_fault(struct slice text)
{
    if (starts_as_utf16(text))
        return "it is UTF-16, not UTF-8";
    if (text.size && memchr(text.data, 0, text.size))
        return "it holds zero bytes, so it is not UTF-8 text";
    struct arena scratch = {0};
    struct record record;
    record_parse(&record, text, &scratch);
    const char *fault = fault_of_rows(&record);
    arena_release(&scratch);
    return fault;
}

bool record_is_understood(struct slice text)
{
    return record_fault(text) == NULL;
}
