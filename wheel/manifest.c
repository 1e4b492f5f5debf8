#include "wheel/manifest.h"

#include <assert.h>
#include <zip.h>

#include "patcher/base/path.h"
#include "wheel/metadata/ascii.h"
#include "wheel/metadata/wheel_file.h"
#include "wheel/packed_files.h"
#include "wheel/state.h"

/* The range of a DOS time, in Unix seconds: 1980 to 2107. */
#define EARLIEST_TIME INT64_C(315532800)
#define LATEST_TIME INT64_C(4354819198)

/* What RECORD says of the member with the same index: one of the two hashes, or no row at all. */
struct manifest_row {
    const struct record_hash *kept;
    const struct digest *digest;
};

static void add(struct manifest *manifest, struct output_member output, struct manifest_row row)
{
    manifest->rows[manifest->members.count] = row;
    LIST_PUSH(&manifest->arena, &manifest->members, output);
}

static void add_content(struct manifest *manifest, struct output_member output)
{
    struct digest *digest = ARENA_NEW(&manifest->arena, struct digest);
    *digest = digest_of(output.content);
    add(manifest, output, (struct manifest_row){.digest = digest});
}

static uint32_t dos_time_of(int64_t timestamp)
{
    time_t seconds = (time_t)MIN_OF(MAX_OF(timestamp, EARLIEST_TIME), LATEST_TIME);
    struct tm utc;
    gmtime_r(&seconds, &utc);
    uint32_t date = (uint32_t)((utc.tm_year - 80) << 9 | (utc.tm_mon + 1) << 5 | utc.tm_mday);
    return date << 16 | (uint32_t)(utc.tm_hour << 11 | utc.tm_min << 5 | utc.tm_sec / 2);
}

bool manifest_changes_times(const struct wheel *wheel, const struct wheel_changes *changes)
{
    for (size_t i = 0; changes->dates_all && changes->timestamp && i < wheel->member_count; i++)
        if (wheel->state->archive.entries[i].traits.dos_time != dos_time_of(changes->timestamp))
            return true;
    return false;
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
static struct output_member member_like(const struct entry *entry, struct slice content)
{
    return (struct output_member){.name = entry->name,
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
        (struct output_member){.name = entry->name,
                               .traits = entry->traits,
                               .stream = patched ? &patched->stream : &entry->stream,
                               .crc = patched ? patched->crc : entry->crc},
        row);
}

/* What becomes of one old member. */
struct fate {
    bool removed;
    const struct patched_member *patched;
    const struct buffer *new_text;
    const char *new_name;
};

static void add_member(struct manifest *manifest, const struct wheel *wheel, size_t index,
                       const struct fate *fate)
{
    const struct wheel_state *state = wheel->state;
    if (fate->removed || index == state->record_index || state->members[index].is_signature)
        return;
    if (fate->new_text)
        add_content(manifest,
                    member_like(&state->archive.entries[index], buffer_slice(fate->new_text)));
    else
        add_copy(manifest, wheel, index, fate->patched);
    struct output_member *added = &manifest->members.items[manifest->members.count - 1];
    if (fate->new_name) {
        added->name = fate->new_name;
        added->traits = new_traits(state, 0, 0755);
    }
}

struct awaited_file {
    struct compression *compression;
    const struct compressed_file *file;
    bool *failed;
    struct packed_files *packed;
    const char *key;
};

static bool await_file(void *context, struct output_member *output, struct error *err)
{
    const struct awaited_file *awaited = context;
    *awaited->failed = !compression_await(awaited->compression, awaited->file, err);
    if (*awaited->failed)
        return false;
    output->crc = awaited->file->crc;
    if (awaited->packed)
        packed_files_keep(awaited->packed, awaited->key, awaited->file);
    return true;
}

static bool add_new_member(struct manifest *manifest, const struct new_member *addition,
                           struct entry_traits traits, struct compression *compression,
                           struct packed_files *packed, struct error *err)
{
    struct output_member output = {.name = addition->name, .traits = traits};
    if (!addition->path) {
        output.content = addition->content;
        add_content(manifest, output);
        return true;
    }
    const char *identity = addition->identity ? addition->identity : addition->path;
    const char *key = packed ? packed_files_key(identity, addition->patch, &manifest->arena) : NULL;
    const struct compressed_file *file = packed ? packed_files_find(packed, key) : NULL;
    if (file) {
        output.stream = &file->stream;
        output.crc = file->crc;
        add(manifest, output, (struct manifest_row){.digest = &file->digest});
        return true;
    }
    file = compression_add(compression, addition->path, addition->patch, err);
    if (!file)
        return false;
    struct awaited_file *awaited = ARENA_NEW(&manifest->arena, struct awaited_file);
    *awaited = (struct awaited_file){compression, file, &manifest->new_file_failed, packed, key};
    output.stream = &file->stream;
    output.produce = await_file;
    output.context = awaited;
    add(manifest, output, (struct manifest_row){.digest = &file->digest});
    return true;
}

/* Those that lie in `.dist-info`, or the others. */
static bool add_new_members(struct manifest *manifest, const struct wheel *wheel,
                            const struct wheel_changes *changes, bool in_dist_info,
                            struct compression *compression, struct error *err)
{
    LIST_EACH (addition, &changes->additions) {
        struct entry_traits traits =
            new_traits(wheel->state, changes->timestamp, addition->mode ? addition->mode : 0755);
        if ((path_inside(wheel->dist_info, addition->name) != NULL) == in_dist_info
            && !add_new_member(manifest, addition, traits, compression, changes->packed, err))
            return false;
    }
    return true;
}

static void add_record(struct manifest *manifest, const struct wheel_state *state,
                       int64_t timestamp)
{
    struct output_member record = {.name = state->record_name,
                                   .traits = new_traits(state, timestamp, 0644)};
    if (state->record_index != NO_MEMBER)
        record = member_like(&state->archive.entries[state->record_index], (struct slice){0});
    add(manifest, record, (struct manifest_row){0});
}

static size_t start_of_closing_dist_info(const struct wheel *wheel)
{
    size_t start = wheel->member_count;
    while (start && path_inside(wheel->dist_info, wheel->members[start - 1].name))
        start--;
    return start;
}

void manifest_edit_wheel_file(const struct wheel *wheel, const struct wheel_changes *changes,
                              struct buffer *text)
{
    struct slice old = buffer_slice(&wheel->state->wheel_text);
    struct arena arena = {0};
    struct buffer tagged = {0};
    if (changes->new_name) {
        struct strings tags = wheel_name_tags(changes->new_name, &arena);
        wheel_file_set_tags(old, &tags, &tagged);
        old = buffer_slice(&tagged);
    }
    wheel_file_edit(old, changes->make_platlib, changes->build_tag, text);
    buffer_release(&tagged);
    arena_release(&arena);
}

static bool edit_header_files(struct manifest *manifest, const struct wheel *wheel,
                              const struct wheel_changes *changes, struct fate *fates,
                              struct error *err)
{
    const struct wheel_state *state = wheel->state;
    manifest_edit_wheel_file(wheel, changes, &manifest->wheel_text);
    if (state->wheel_file.was_untidy
        || !ascii_same(buffer_slice(&manifest->wheel_text), buffer_slice(&state->wheel_text)))
        fates[state->wheel_file.index].new_text = &manifest->wheel_text;
    if (!state->metadata_file.was_untidy && changes->new_requirements.count == 0
        && changes->new_licences.count == 0)
        return true;

    struct buffer old = {0};
    bool ok = wheel_read_header_file(wheel, &state->metadata_file, &old, &(bool){false}, err);
    struct buffer raised = {0};
    struct buffer licensed = {0};
    metadata_admit_requirements(buffer_slice(&old), &changes->new_requirements, &raised);
    metadata_add_licences(buffer_slice(&raised), &changes->new_licences, &licensed);
    metadata_edit(buffer_slice(&licensed), &changes->new_requirements, &manifest->metadata_text);
    buffer_release(&licensed);
    buffer_release(&raised);
    fates[state->metadata_file.index].new_text = &manifest->metadata_text;
    buffer_release(&old);
    return ok || error_prefix(err, "%s", wheel->path);
}

bool manifest_make(struct manifest *manifest, const struct wheel *wheel,
                   const struct wheel_changes *changes, const struct patched_members *patched,
                   struct compression *compression, struct error *err)
{
    const struct wheel_state *state = wheel->state;
    *manifest = (struct manifest){.line_ending = state->record_line_ending};
    size_t most = wheel->member_count + changes->additions.count + 1;
    manifest->rows = arena_alloc(&manifest->arena, most, sizeof *manifest->rows);
    manifest->members.items = arena_alloc(&manifest->arena, most, sizeof(struct output_member));
    manifest->members.capacity = most;

    struct fate *fates = arena_alloc(&manifest->arena, wheel->member_count, sizeof *fates);
    LIST_EACH (member, patched)
        fates[member->index].patched = member;
    LIST_EACH (index, &changes->removals) {
        assert(*index < wheel->member_count && *index != state->record_index
               && *index != state->wheel_file.index && *index != state->metadata_file.index);
        fates[*index].removed = true;
    }
    LIST_EACH (move, &changes->moves)
        fates[move->index].new_name = move->name;
    if (!edit_header_files(manifest, wheel, changes, fates, err))
        return false;

    size_t closing = start_of_closing_dist_info(wheel);
    for (size_t i = 0; i < closing; i++)
        add_member(manifest, wheel, i, &fates[i]);
    if (!add_new_members(manifest, wheel, changes, false, compression, err))
        return false;
    for (size_t i = closing; i < wheel->member_count; i++)
        add_member(manifest, wheel, i, &fates[i]);
    if (!add_new_members(manifest, wheel, changes, true, compression, err))
        return false;
    add_record(manifest, state, changes->timestamp);
    if (changes->dates_all && changes->timestamp)
        LIST_EACH (member, &manifest->members)
            member->traits.dos_time = dos_time_of(changes->timestamp);
    return true;
}

void manifest_write_record(const struct manifest *manifest, struct buffer *text)
{
    for (size_t i = 0; i < manifest->members.count; i++) {
        const struct output_member *output = &manifest->members.items[i];
        const struct manifest_row *row = &manifest->rows[i];
        uint64_t size = output->stream ? output->stream->size : output->content.size;
        if (row->kept)
            record_append_hashed_row(text, output->name, row->kept, size, manifest->line_ending);
        else if (row->digest || i == manifest->members.count - 1)
            record_append_row(text, output->name, row->digest, size, manifest->line_ending);
    }
}

void manifest_release(struct manifest *manifest)
{
    buffer_release(&manifest->wheel_text);
    buffer_release(&manifest->metadata_text);
    arena_release(&manifest->arena);
    *manifest = (struct manifest){0};
}
