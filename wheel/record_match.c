#include "wheel/record_match.h"

#include <inttypes.h>
#include <stdio.h>

#include "patcher/base/path.h"
#include "patcher/base/text.h"
#include "wheel/metadata/ascii.h"
#include "wheel/metadata/encoding.h"
#include "wheel/metadata/record_sanity.h"
#include "wheel/state.h"

static bool check_line_count(struct slice text, struct error *err)
{
    size_t lines = 0;
    for (size_t at = 0; at < text.size; at = ascii_next_line(text, at))
        if (++lines > RECORD_LINE_LIMIT)
            return error_set(err, "past the limit of %zu lines", RECORD_LINE_LIMIT);
    return true;
}

/* The path of a row whose writer did not quote its commas: all before the last two. */
static struct slice before_last_columns(struct slice row)
{
    for (int commas = 0; commas < 2 && row.size;)
        commas += row.data[--row.size] == ',';
    return row;
}

/* The member that a row was meant for, though it does not spell the name as the archive does. */
static size_t find_misspelt(const struct wheel *wheel, const struct record_row *row,
                            struct slice text)
{
    struct slice meant = row->columns > 3
                           ? before_last_columns(ascii_between(text, row->start, row->end))
                           : slice_of_string(row->path);
    if (meant.size > UINT16_MAX) /* no zip archive holds so long a name */
        return NO_MEMBER;
    struct arena scratch = {0};
    char *path = ascii_copy(&scratch, ascii_trim(meant));
    for (char *at = strchr(path, '\\'); at; at = strchr(at, '\\'))
        *at = '/';
    size_t index = wheel_find_member(wheel, path_fold(&scratch, path));
    arena_release(&scratch);
    return index;
}

static bool size_matches(const char *column, uint64_t size)
{
    char digits[24];
    (void)snprintf(digits, sizeof digits, "%" PRIu64, size);
    return ascii_equal(ascii_trim(slice_of_string(column)), digits);
}

static bool is_blank(const char *column)
{
    return ascii_trim(slice_of_string(column)).size == 0;
}

static void note_row(struct wheel *wheel, size_t index, const struct record_row *row)
{
    struct wheel_state *state = wheel->state;
    struct member_state *member = &state->members[index];
    bool first = !member->has_row;
    bool same_name = text_equal(row->path, wheel->members[index].name);
    member->has_row = true;
    if (index == state->record_index) {
        member->row_is_right = (first || member->row_is_right) && same_name && is_blank(row->hash)
                            && is_blank(row->size);
        return;
    }
    struct record_hash hash;
    bool usable = same_name && size_matches(row->size, wheel->members[index].size)
               && record_hash_parse(&hash, row->hash);
    if (usable && first)
        member->listed = memcpy(ARENA_NEW(&state->arena, struct record_hash), &hash, sizeof hash);
    else if (!usable || !member->listed || member->listed->algorithm != hash.algorithm
             || memcmp(member->listed->bytes, hash.bytes, sizeof hash.bytes) != 0)
        member->listed = NULL;
}

static bool is_signature(const struct wheel *wheel, const char *path)
{
    const char *suffix = text_after(path, wheel->state->record_name);
    return text_equal(suffix, ".jws") || text_equal(suffix, ".p7s");
}

static void note_gone(struct wheel *wheel, const char *path, struct map *seen,
                      struct arena *scratch)
{
    if (text_ends(path, "/") || is_signature(wheel, path) || map_get(seen, path))
        return;
    map_put(scratch, seen, path, path);
    LIST_PUSH(&wheel->state->arena, &wheel->gone_files, arena_string(&wheel->state->arena, path));
}

/* pip crashes on a blank line; uv wants three columns, and nothing but digits in the last. */
static bool row_is_clean(const struct record_row *row, size_t expected_start)
{
    return row->start == expected_start && row->columns == 3 && *row->path
        && row->size[strspn(row->size, "0123456789")] == '\0';
}

/* Unlike a name on disk, a member's name is always UTF-8. */
static const char *fault_of(const struct wheel *wheel, struct slice text, size_t row_count)
{
    if (row_count == 0)
        return wheel->state->record_index == NO_MEMBER ? "it is missing" : "it is empty";
    const char *fault = record_fault(text);
    return fault || encoding_is_utf8(text) ? fault : ENCODING_NOT_UTF8;
}

bool record_match(struct wheel *wheel, struct slice text, struct error *err)
{
    if (!check_line_count(text, err))
        return false;
    struct arena scratch = {0};
    struct map gone = {0};
    struct record record;
    record_parse(&record, text, &scratch);
    wheel->record_fault = fault_of(wheel, text, record.count);
    size_t reached = 0;
    LIST_EACH (row, &record) {
        if (!row_is_clean(row, reached))
            wheel->needs_repacking = true;
        reached = row->end;
        size_t index = wheel_find_member(wheel, row->path);
        if (index == NO_MEMBER)
            index = find_misspelt(wheel, row, text);
        if (index != NO_MEMBER)
            note_row(wheel, index, row);
        else if (*row->path)
            note_gone(wheel, row->path, &gone, &scratch);
    }
    if (reached != text.size)
        wheel->needs_repacking = true;
    wheel->state->record_line_ending = ascii_line_ending(text);
    arena_release(&scratch);
    return true;
}
