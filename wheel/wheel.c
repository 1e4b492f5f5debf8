#include "wheel/wheel.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "wheel/ascii.h"
#include "wheel/header.h"
#include "wheel/inflater.h"
#include "wheel/members.h"
#include "wheel/naming.h"
#include "wheel/record_match.h"
#include "wheel/state.h"
#include "wheel/stream_source.h"
#include "wheel/wheel_file.h"

static bool check_expansion(struct wheel_state *state, struct error *err)
{
    uint64_t limit =
        MAX_OF(EXPANSION_ALLOWANCE, (uint64_t)state->status.st_size * EXPANSION_RATIO_LIMIT);
    for (size_t i = 0; i < state->archive.count; i++) {
        uint64_t size = state->archive.entries[i].stream.size;
        if (!range_fits(state->unpacked_size, size, limit))
            return error_set(err,
                             "past the limit on expansion: it would unpack to more than %" PRIu64
                             " GiB and more than %d times its own size",
                             EXPANSION_ALLOWANCE >> 30, EXPANSION_RATIO_LIMIT);
        state->unpacked_size += size;
    }
    return true;
}

static bool read_whole(const struct entry *entry, size_t limit, struct buffer *text,
                       struct error *err)
{
    if (entry->stream.size > limit)
        return error_set(err, "%s: past the limit of %zu MiB", entry->name, limit >> 20);
    size_t size = (size_t)entry->stream.size;
    uint64_t used;
    struct inflater *inflater = inflater_open(&entry->stream, decoder_fastest());
    bool ok = inflater_read(inflater, buffer_extend(text, size), size, err)
           && inflater_finish(inflater, &used, err)
           && entry_check_crc(entry, decoder_fastest()->crc(0, text->data, size), err);
    inflater_close(inflater);
    return ok || error_prefix(err, "%s", entry->name);
}

static bool read_header_file(struct wheel *wheel, const char *base_name,
                             const struct header_format *format, struct header_file *file,
                             struct error *err)
{
    struct wheel_state *state = wheel->state;
    const char *name = path_join(&state->arena, wheel->dist_info, base_name);
    file->index = wheel_find_member(wheel, name);
    if (file->index == NO_MEMBER || wheel->members[file->index].is_folder)
        return error_set(err, "not a wheel: %s is missing", name);
    struct buffer raw = {0};
    bool ok = read_whole(&state->archive.entries[file->index], HEADER_FILE_SIZE_LIMIT, &raw, err);
    if (ok) {
        header_tidy(buffer_slice(&raw), format, &file->text);
        file->was_untidy = !ascii_same(buffer_slice(&raw), buffer_slice(&file->text));
    }
    buffer_release(&raw);
    return ok;
}

/* A wheel without RECORD is read as one whose RECORD is empty, and gains one. */
static bool read_record(struct wheel *wheel, struct error *err)
{
    struct wheel_state *state = wheel->state;
    state->record_name = path_join(&state->arena, wheel->dist_info, "RECORD");
    size_t index = state->record_index = wheel_find_member(wheel, state->record_name);
    if (index != NO_MEMBER && wheel->members[index].is_folder)
        return error_set(err, "not a wheel: %s is a folder", state->record_name);
    struct buffer text = {0};
    bool ok = (index == NO_MEMBER
               || read_whole(&state->archive.entries[index], METADATA_SIZE_LIMIT, &text, err))
           && (record_match(wheel, buffer_slice(&text), err)
               || error_prefix(err, "%s", state->record_name));
    buffer_release(&text);
    return ok;
}

static bool read_dist_info(struct wheel *wheel, struct error *err)
{
    struct wheel_state *state = wheel->state;
    if (!read_header_file(wheel, "WHEEL", &wheel_file_format, &state->wheel_file, err)
        || !read_header_file(wheel, "METADATA", &metadata_format, &state->metadata_file, err)
        || !read_record(wheel, err))
        return false;
    if (state->archive.irregular || state->wheel_file.was_untidy || state->metadata_file.was_untidy)
        wheel->needs_repacking = true;
    struct slice wheel_text = buffer_slice(&state->wheel_file.text);
    wheel->purelib = wheel_file_purelib(wheel_text);
    metadata_parse(&wheel->metadata, buffer_slice(&state->metadata_file.text), &state->arena);
    return wheel_name_choose(&wheel->name, path_name(wheel->path), wheel->dist_info, wheel_text,
                             &state->arena, err);
}

bool wheel_open(struct wheel *wheel, const char *path, struct error *err)
{
    struct wheel_state *state = memory_alloc(1, sizeof *state);
    *wheel = (struct wheel){.path = arena_string(&state->arena, path), .state = state};
    state->fd = file_open_regular(path, &state->status, err);
    bool ok = state->fd >= 0
           && ((archive_read(&state->archive, state->fd, (uint64_t)state->status.st_size, err)
                && check_expansion(state, err) && members_list(wheel, err)
                && read_dist_info(wheel, err))
               || error_prefix(err, "%s", path));
    if (!ok)
        wheel_release(wheel);
    return ok;
}

bool wheel_open_member(const struct wheel *wheel, size_t index, struct source *source,
                       struct error *err)
{
    (void)err;
    assert(index < wheel->member_count);
    stream_open_source(&wheel->state->archive.entries[index].stream, source);
    return true;
}

const struct digest *wheel_member_digest(const struct wheel *wheel, size_t index)
{
    assert(wheel->state->scanned && index < wheel->member_count);
    return &wheel->state->members[index].digest;
}

void wheel_release(struct wheel *wheel)
{
    struct wheel_state *state = wheel->state;
    if (state) {
        if (state->fd >= 0)
            close(state->fd);
        archive_release(&state->archive);
        buffer_release(&state->wheel_file.text);
        buffer_release(&state->metadata_file.text);
        arena_release(&state->arena);
        free(state);
    }
    *wheel = (struct wheel){0};
}
