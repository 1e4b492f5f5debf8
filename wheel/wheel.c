#include "wheel/wheel.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

#include "patcher/base/path.h"
#include "wheel/members.h"
#include "wheel/metadata/ascii.h"
#include "wheel/metadata/header.h"
#include "wheel/metadata/naming.h"
#include "wheel/metadata/wheel_file.h"
#include "wheel/record_match.h"
#include "wheel/state.h"
#include "wheel/zip/inflater.h"
#include "wheel/zip/stream_source.h"

static bool check_expansion(struct wheel_state *state, struct error *err)
{
    uint64_t limit =
        MAX_OF(EXPANSION_ALLOWANCE, (uint64_t)state->input.status.st_size * EXPANSION_RATIO_LIMIT);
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
    bool in_mebibytes = limit && limit % (1 << 20) == 0;
    if (entry->stream.size > limit)
        return error_set(err, "%s: past the limit of %zu %s", entry->name,
                         in_mebibytes ? limit >> 20 : limit, in_mebibytes ? "MiB" : "bytes");
    size_t size = (size_t)entry->stream.size;
    uint8_t *content = buffer_extend(text, size);
    uint64_t used;
    struct inflater *inflater = inflater_open(&entry->stream, decoder_fastest());
    bool ok = inflater_read(inflater, content, size, err) && inflater_finish(inflater, &used, err)
           && entry_check_crc(entry, decoder_fastest()->crc(0, content, size), err);
    inflater_close(inflater);
    if (!ok)
        buffer_truncate(text, text->size - size);
    return ok || error_prefix(err, "%s", entry->name);
}

bool wheel_read_header_file(const struct wheel *wheel, const struct header_file *file,
                            struct buffer *text, bool *was_untidy, struct error *err)
{
    struct buffer raw = {0};
    bool ok =
        read_whole(&wheel->state->archive.entries[file->index], HEADER_FILE_SIZE_LIMIT, &raw, err);
    if (ok) {
        header_tidy(buffer_slice(&raw), file->format, text);
        *was_untidy = !ascii_same(buffer_slice(&raw), buffer_slice(text));
    }
    buffer_release(&raw);
    return ok;
}

static bool find_header_file(struct wheel *wheel, const char *base_name, struct header_file *file,
                             struct buffer *text, struct error *err)
{
    const char *name = path_join(&wheel->state->arena, wheel->dist_info, base_name);
    file->index = wheel_find_member(wheel, name);
    if (file->index == NO_MEMBER || wheel->members[file->index].is_folder)
        return error_set(err, "not a wheel: %s is missing", name);
    if (!wheel_read_header_file(wheel, file, text, &file->was_untidy, err))
        return false;
    const char *fault = header_fault(buffer_slice(text), file->format);
    return !fault || error_set(err, "%s: cannot be understood: %s", name, fault);
}

static bool read_metadata(struct wheel *wheel, struct error *err)
{
    struct wheel_state *state = wheel->state;
    struct buffer text = {0};
    bool ok = find_header_file(wheel, "METADATA", &state->metadata_file, &text, err);
    if (ok)
        metadata_parse(&wheel->metadata, buffer_slice(&text), &state->arena);
    buffer_release(&text);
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

static bool choose_name(struct wheel *wheel, struct error *err)
{
    struct wheel_state *state = wheel->state;
    size_t index =
        wheel_find_member(wheel, path_join(&state->arena, wheel->dist_info, "variant.json"));
    struct buffer variant = {0};
    bool ok = index == NO_MEMBER
           || read_whole(&state->archive.entries[index], HEADER_FILE_SIZE_LIMIT, &variant, err);
    struct name_evidence evidence = {wheel->dist_info, buffer_slice(&state->wheel_text),
                                     buffer_slice(&variant)};
    ok = ok
      && wheel_name_choose(&wheel->name, path_name(wheel->path), &evidence, &state->arena, err);
    buffer_release(&variant);
    return ok;
}

static bool read_dist_info(struct wheel *wheel, struct error *err)
{
    struct wheel_state *state = wheel->state;
    state->wheel_file.format = &wheel_file_format;
    state->metadata_file.format = &metadata_format;
    if (!find_header_file(wheel, "WHEEL", &state->wheel_file, &state->wheel_text, err)
        || !read_metadata(wheel, err) || !read_record(wheel, err))
        return false;
    if (state->archive.irregular || state->wheel_file.was_untidy || state->metadata_file.was_untidy)
        wheel->needs_repacking = true;
    wheel->purelib = wheel_file_purelib(buffer_slice(&state->wheel_text));
    return choose_name(wheel, err);
}

static bool read_directory(struct wheel_state *state, struct error *err)
{
    if (!archive_read(&state->archive, state->input.fd, (uint64_t)state->input.status.st_size, err))
        return false;
    for (size_t i = 0; i < state->archive.count; i++)
        stream_set_input(&state->archive.entries[i].stream, &state->input);
    return check_expansion(state, err);
}

bool wheel_open(struct wheel *wheel, const char *path, struct error *err)
{
    struct wheel_state *state = memory_alloc(1, sizeof *state);
    *wheel = (struct wheel){.path = arena_string(&state->arena, path), .state = state};
    bool ok =
        input_open(&state->input, wheel->path, err)
        && ((read_directory(state, err) && members_list(wheel, err) && read_dist_info(wheel, err))
            || error_prefix(err, "%s", path));
    input_end(&state->input);
    if (!ok)
        wheel_release(wheel);
    return ok;
}

/* A member's source, with the use of the input that it needs. */
struct open_member {
    struct source content;
    struct input *input;
};

static bool read_open_member(void *state, uint64_t offset, void *out, size_t length,
                             struct error *err)
{
    return source_read(&((struct open_member *)state)->content, offset, out, length, err);
}

static void close_member(void *state)
{
    struct open_member *member = state;
    source_close(&member->content);
    input_end(member->input);
    free(member);
}

bool wheel_open_member(const struct wheel *wheel, size_t index, struct source *source,
                       struct error *err)
{
    assert(index < wheel->member_count);
    *source = (struct source){0};
    if (!input_begin(&wheel->state->input, err))
        return false;
    struct open_member *member = memory_alloc(1, sizeof *member);
    member->input = &wheel->state->input;
    stream_open_source(&wheel->state->archive.entries[index].stream, &member->content);
    *source =
        (struct source){member->content.size, read_open_member, close_member, .state = member};
    return true;
}

bool wheel_read_member(const struct wheel *wheel, size_t index, size_t limit, struct buffer *out,
                       struct error *err)
{
    assert(index < wheel->member_count);
    if (!input_begin(&wheel->state->input, err))
        return false;
    bool ok = read_whole(&wheel->state->archive.entries[index], limit, out, err);
    input_end(&wheel->state->input);
    return ok || error_prefix(err, "%s", wheel->path);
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
        input_release(&state->input);
        archive_release(&state->archive);
        buffer_release(&state->wheel_text);
        arena_release(&state->arena);
        free(state);
    }
    *wheel = (struct wheel){0};
}
