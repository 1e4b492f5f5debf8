#include "wheel/manifest.h"

#include <zip.h>

#include "patcher/base/path.h"
#include "wheel/ascii.h"
#include "wheel/state.h"
#include "wheel/wheel_file.h"

/* The range of a DOS time, in Unix seconds: 1980 to 2107. */
#define EARLIEST_TIME INT64_C(315532800)
#define LATEST_TIME INT64_C(4354819198)

/* What RECORD says of the parcel with the same index: one of the two hashes, or no row at all. */
struct manifest_row {
    const struct record_hash *kept;
    const struct digest *digest;
};

static void add(struct manifest *manifest, struct parcel parcel, struct manifest_row row)
{
    manifest->rows[manifest->parcels.count] = row;
    LIST_PUSH(&manifest->arena, &manifest->parcels, parcel);
}

static void add_content(struct manifest *manifest, struct parcel parcel)
{
    struct digest *digest = ARENA_NEW(&manifest->arena, struct digest);
    *digest = digest_of(parcel.content);
    add(manifest, parcel, (struct manifest_row){.digest = digest});
}

static uint32_t dos_time_of(int64_t timestamp)
{
    time_t seconds = (time_t)MIN_OF(MAX_OF(timestamp, EARLIEST_TIME), LATEST_TIME);
    struct tm utc;
    gmtime_r(&seconds, &utc);
    uint32_t date = (uint32_t)((utc.tm_year - 80) << 9 | (utc.tm_mon + 1) << 5 | utc.tm_mday);
    return date << 16 | (uint32_t)(utc.tm_hour << 11 | utc.tm_min << 5 | utc.tm_sec / 2);
}

static struct entry_traits new_traits(const struct wheel_state *state, int64_t timestamp,
                                      uint32_t mode)
{
    struct entry_traits traits = state->archive.entries[state->wheel_file.index].traits;
    traits.system = ZIP_OPSYS_UNIX;
    traits.attributes = (S_IFREG | mode) << 16; /* without the type, pip ignores the mode */
    if (timestamp)
        traits.dos_time = dos_time_of(timestamp);
    return traits;
}

/* The member's name, traits and method, for other content. */
static struct parcel parcel_like(const struct entry *entry, struct slice content)
{
    return (struct parcel){.name = entry->name,
                           .traits = entry->traits,
                           .content = content,
                           .store = !entry->stream.deflated};
}

static void add_copy(struct manifest *manifest, const struct wheel *wheel, size_t index,
                     const struct patched_member *patched)
{
    const struct entry *entry = &wheel->state->archive.entries[index];
    const struct member_state *member = &wheel->state->members[index];
    struct manifest_row row = {0};
    if (patched)
        row.digest = &patched->digest;
    else if (wheel_member_is_hashed(wheel, index))
        row = (struct manifest_row){member->row_is_right ? member->listed : NULL, &member->digest};
    add(manifest,
        (struct parcel){.name = entry->name,
                        .traits = entry->traits,
                        .stream = patched ? &patched->stream : &entry->stream,
                        .crc = patched ? patched->crc : entry->crc},
        row);
}

static void add_member(struct manifest *manifest, const struct wheel *wheel, size_t index,
                       const struct patched_member *patched)
{
    const struct wheel_state *state = wheel->state;
    const struct entry *entry = &state->archive.entries[index];
    struct slice wheel_text = buffer_slice(&manifest->wheel_text);
    if (index == state->record_index || state->members[index].is_signature)
        return;
    if (index == state->wheel_file.index
        && (state->wheel_file.was_untidy
            || !ascii_same(wheel_text, buffer_slice(&state->wheel_file.text))))
        add_content(manifest, parcel_like(entry, wheel_text));
    else if (index == state->metadata_file.index && state->metadata_file.was_untidy)
        add_content(manifest, parcel_like(entry, buffer_slice(&state->metadata_file.text)));
    else
        add_copy(manifest, wheel, index, patched);
}

static void add_record(struct manifest *manifest, const struct wheel_state *state,
                       int64_t timestamp)
{
    struct parcel record = {.name = state->record_name,
                            .traits = new_traits(state, timestamp, 0644)};
    if (state->record_index != NO_MEMBER)
        record = parcel_like(&state->archive.entries[state->record_index], (struct slice){0});
    add(manifest, record, (struct manifest_row){0});
}

static size_t start_of_closing_dist_info(const struct wheel *wheel)
{
    size_t start = wheel->member_count;
    while (start && path_inside(wheel->dist_info, wheel->members[start - 1].name))
        start--;
    return start;
}

void manifest_make(struct manifest *manifest, const struct wheel *wheel,
                   const struct wheel_changes *changes, const struct patched_members *patched)
{
    const struct wheel_state *state = wheel->state;
    *manifest = (struct manifest){.line_ending = state->record_line_ending};
    size_t most = wheel->member_count + changes->additions.count + 1;
    manifest->rows = arena_alloc(&manifest->arena, most, sizeof *manifest->rows);
    manifest->parcels.items = arena_alloc(&manifest->arena, most, sizeof(struct parcel));
    manifest->parcels.capacity = most;
    wheel_file_edit(buffer_slice(&state->wheel_file.text), changes->make_platlib,
                    changes->build_tag, &manifest->wheel_text);

    const struct patched_member **patch_of =
        arena_alloc(&manifest->arena, wheel->member_count, sizeof(struct patched_member *));
    LIST_EACH (member, patched)
        patch_of[member->index] = member;

    size_t closing = start_of_closing_dist_info(wheel);
    for (size_t i = 0; i < closing; i++)
        add_member(manifest, wheel, i, patch_of[i]);
    LIST_EACH (addition, &changes->additions)
        add_content(manifest, (struct parcel){.name = addition->name,
                                              .traits = new_traits(state, changes->timestamp, 0755),
                                              .content = addition->content});
    for (size_t i = closing; i < wheel->member_count; i++)
        add_member(manifest, wheel, i, patch_of[i]);
    add_record(manifest, state, changes->timestamp);
}

void manifest_write_record(const struct manifest *manifest, struct buffer *text)
{
    for (size_t i = 0; i < manifest->parcels.count; i++) {
        const struct parcel *parcel = &manifest->parcels.items[i];
        const struct manifest_row *row = &manifest->rows[i];
        uint64_t size = parcel->stream ? parcel->stream->size : parcel->content.size;
        if (row->kept)
            record_append_hashed_row(text, parcel->name, row->kept, size, manifest->line_ending);
        else if (row->digest || i == manifest->parcels.count - 1)
            record_append_row(text, parcel->name, row->digest, size, manifest->line_ending);
    }
}

void manifest_release(struct manifest *manifest)
{
    buffer_release(&manifest->wheel_text);
    arena_release(&manifest->arena);
    *manifest = (struct manifest){0};
}
