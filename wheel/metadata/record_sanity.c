#include "wheel/metadata/record_sanity.h"

#include "patcher/base/text.h"
#include "wheel/metadata/encoding.h"
#include "wheel/metadata/record.h"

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
    const char *fault = encoding_fault(text);
    if (fault)
        return fault;
    struct arena scratch = {0};
    struct record record;
    record_parse(&record, text, &scratch);
    fault = fault_of_rows(&record);
    arena_release(&scratch);
    return fault;
}
