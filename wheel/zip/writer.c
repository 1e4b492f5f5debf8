/* libzip gets the output and every member as callbacks. Given a path, it would make a temporary
 * file of its own, which no signal handler knows of and which it never flushes. And it moves data
 * 8 KiB at a time, so both ends are buffered here. */
#include "wheel/zip/writer.h"

#include <stdlib.h>
#include <zip.h>

#include "wheel/zip/framing.h"
#include "wheel/zip/sink.h"

enum { READ_AHEAD = 256 << 10, LEVEL = 6 };

struct writer {
    struct sink sink;
    const struct workers *workers;
    struct error *err;
    bool failed; /* `err` says more than libzip can */
    /* The member being read. */
    uint64_t offset;
    uint8_t *read_ahead;
    struct slice unread;
};

struct member_source {
    struct writer *writer;
    struct output_member *member;
    bool has_content;
};

static zip_int64_t fail(struct writer *writer)
{
    writer->failed = true;
    return -1;
}

static zip_int64_t describe_failure(void *data, zip_uint64_t length)
{
    zip_error_t cause;
    zip_error_init_with_code(&cause, ZIP_ER_INTERNAL);
    zip_int64_t size = zip_error_to_data(&cause, data, length);
    zip_error_fini(&cause);
    return size;
}

static zip_int64_t seek_output(struct sink *sink, void *data, zip_uint64_t length)
{
    zip_int64_t position =
        zip_source_seek_compute_offset(sink->position, sink->size, data, length, NULL);
    if (position < 0)
        return -1;
    sink->position = (uint64_t)position;
    return 0;
}

/* To libzip the output is an empty file that it replaces. */
static zip_int64_t serve_output(void *state, void *data, zip_uint64_t length,
                                zip_source_cmd_t command)
{
    struct writer *writer = state;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT:
        zip_stat_init(data);
        ((zip_stat_t *)data)->valid = ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_WRITE:
        return sink_write(&writer->sink, data, (size_t)length, writer->err) ? (zip_int64_t)length
                                                                            : fail(writer);
    case ZIP_SOURCE_SEEK_WRITE:
        return seek_output(&writer->sink, data, length);
    case ZIP_SOURCE_TELL_WRITE:
        return (zip_int64_t)writer->sink.position;
    case ZIP_SOURCE_COMMIT_WRITE:
        return sink_drain(&writer->sink, writer->err) ? 0 : fail(writer);
    case ZIP_SOURCE_ERROR:
        return describe_failure(data, length);
    default:
        return 0;
    }
}

static bool fetch_content(struct member_source *from)
{
    struct output_member *member = from->member;
    if (!from->has_content)
        from->has_content = member->produce(member->context, member, from->writer->err);
    return from->has_content;
}

/* Empty members are always stored: from 1.10 on, libzip can write an empty deflated one wrongly. */
static bool is_copied(const struct output_member *member)
{
    return member->stream && member->stream->size > 0;
}

static zip_int64_t stat_member(struct member_source *from, zip_stat_t *status)
{
    const struct output_member *member = from->member;
    if (!fetch_content(from))
        return fail(from->writer);
    zip_stat_init(status);
    status->valid = ZIP_STAT_SIZE | ZIP_STAT_MTIME;
    status->size = is_copied(member) ? member->stream->size : from->member->content.size;
    status->mtime = member->traits.local_time;
    if (is_copied(member) && member->stream->deflated) {
        status->valid |= ZIP_STAT_COMP_METHOD | ZIP_STAT_COMP_SIZE | ZIP_STAT_CRC;
        status->comp_method = ZIP_CM_DEFLATE;
        status->comp_size = member->stream->packed_size;
        status->crc = member->crc;
    }
    return sizeof *status;
}

static bool read_ahead(struct writer *writer, const struct output_member *member)
{
    size_t length = (size_t)MIN_OF(member->stream->packed_size - writer->offset, READ_AHEAD);
    if (!stream_read_packed(member->stream, writer->offset, writer->read_ahead, length,
                            writer->err))
        return error_prefix(writer->err, "cannot copy %s", member->name);
    writer->offset += length;
    writer->unread = (struct slice){writer->read_ahead, length};
    if (!member->produce)
        workers_advance(writer->workers, length);
    return true;
}

static zip_int64_t read_member(struct member_source *from, void *out, size_t wanted)
{
    struct writer *writer = from->writer;
    if (writer->unread.size == 0 && is_copied(from->member) && !read_ahead(writer, from->member))
        return fail(writer);
    size_t length = MIN_OF(wanted, writer->unread.size);
    if (length)
        memcpy(out, writer->unread.data, length);
    slice_cut(writer->unread, length, writer->unread.size - length, &writer->unread);
    return (zip_int64_t)length;
}

static zip_int64_t serve_member(void *state, void *data, zip_uint64_t length,
                                zip_source_cmd_t command)
{
    struct member_source *from = state;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
    case ZIP_SOURCE_STAT:
        return stat_member(from, data);
    case ZIP_SOURCE_OPEN:
        if (!fetch_content(from))
            return fail(from->writer);
        from->writer->offset = 0;
        from->writer->unread = from->member->content;
        return 0;
    case ZIP_SOURCE_READ:
        return read_member(from, data, (size_t)length);
    case ZIP_SOURCE_ERROR:
        return describe_failure(data, length);
    default:
        return 0;
    }
}

static bool set_method(zip_t *zip, zip_uint64_t index, const struct output_member *member)
{
    if (is_copied(member) && member->stream->deflated)
        return true;
    bool empty = !member->produce && member->content.size == 0;
    if (member->store || member->stream || empty)
        return zip_set_file_compression(zip, index, ZIP_CM_STORE, 0) == 0;
    return zip_set_file_compression(zip, index, ZIP_CM_DEFLATE, LEVEL) == 0;
}

static bool add_member(zip_t *zip, struct member_source *from)
{
    const struct output_member *member = from->member;
    zip_source_t *source = zip_source_function(zip, serve_member, from);
    /* With a guess, every version of libzip marks just the names that are not ASCII as UTF-8. */
    zip_int64_t index = source ? zip_file_add(zip, member->name, source, ZIP_FL_ENC_GUESS) : -1;
    if (index < 0) {
        zip_source_free(source);
        return false;
    }
    return set_method(zip, (zip_uint64_t)index, member)
        && zip_file_set_external_attributes(zip, (zip_uint64_t)index, 0, member->traits.system,
                                            member->traits.attributes)
               == 0;
}

static bool explain(zip_t *zip, const struct writer *writer)
{
    if (zip_error_code_zip(zip_get_error(zip)) == ZIP_ER_MEMORY)
        memory_exhausted();
    if (!writer->failed)
        error_format(writer->err, "%s", zip_strerror(zip));
    return false;
}

static bool write_members(struct writer *writer, struct output_members *members,
                          struct member_source *sources)
{
    zip_source_t *output = zip_source_function_create(serve_output, writer, NULL);
    zip_t *zip = output ? zip_open_from_source(output, ZIP_CREATE | ZIP_TRUNCATE, NULL) : NULL;
    if (!zip)
        memory_exhausted();
    bool ok = true;
    for (size_t i = 0; ok && i < members->count; i++) {
        struct output_member *member = &members->items[i];
        sources[i] = (struct member_source){writer, member, !member->produce};
        ok = add_member(zip, &sources[i]) || explain(zip, writer)
          || error_prefix(writer->err, "cannot add %s", member->name);
    }
    ok = ok && (zip_close(zip) == 0 || explain(zip, writer));
    if (!ok)
        zip_discard(zip);
    return ok;
}

static bool entry_matches(const struct entry *entry, const struct member_source *from)
{
    const struct output_member *member = from->member;
    bool same_bytes = is_copied(member)
                        ? entry->crc == member->crc && entry->stream.size == member->stream->size
                              && entry->stream.packed_size == member->stream->packed_size
                        : entry->stream.size == from->member->content.size;
    return same_bytes && strcmp(entry->name, member->name) == 0
        && entry->traits.attributes == member->traits.attributes;
}

/* libzip takes times through the local time zone, which moves those in the gap at the start of
 * summer time and those that are no date at all. They are put right here. */
static bool check_and_set_times(int fd, const struct archive *written,
                                const struct member_source *sources, struct error *err)
{
    for (size_t i = 0; i < written->count; i++) {
        const struct entry *entry = &written->entries[i];
        const struct output_member *member = sources[i].member;
        if (!entry_matches(entry, &sources[i]))
            return error_set(err, "%s was not written as it should be", member->name);
        if (entry->traits.dos_time != member->traits.dos_time
            && !framing_set_time(fd, entry, member->traits.dos_time, err))
            return false;
    }
    return true;
}

static bool explain_unreadable(const struct member_source *sources, size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        const struct stream *stream = sources[i].member->stream;
        if (stream && (stream->size == UINT32_MAX || stream->packed_size == UINT32_MAX))
            return error_set(err,
                             "%s: a member of exactly 4294967295 bytes needs libzip 1.10 or newer",
                             sources[i].member->name);
    }
    return error_prefix(err, "the new archive does not read back");
}

static bool read_back(const struct sink *sink, const struct member_source *sources, size_t count,
                      struct error *err)
{
    struct archive written;
    bool ok = (archive_read(&written, sink->fd, sink->size, err)
               || explain_unreadable(sources, count, err))
           && ((written.count == count && !written.irregular)
               || error_set(err, "the new archive is not framed as it should be"))
           && check_and_set_times(sink->fd, &written, sources, err);
    archive_release(&written);
    return ok;
}

bool archive_write(int fd, struct output_members *members, const struct workers *workers,
                   struct error *err)
{
    struct writer writer = {
        .workers = workers, .err = err, .read_ahead = memory_resize(NULL, READ_AHEAD, 1)};
    struct member_source *sources = memory_alloc(members->count, sizeof *sources);
    sink_open(&writer.sink, fd);
    bool ok = write_members(&writer, members, sources)
           && read_back(&writer.sink, sources, members->count, err);
    sink_release(&writer.sink);
    free(writer.read_ahead);
    free(sources);
    return ok;
}
