/* libzip gets the output and every member as callbacks. Given a path, it would make a temporary
 * file of its own, which no signal handler knows of and which it never flushes. And it moves data
 * 8 KiB at a time, so both ends are buffered here. */
#include "wheel/packer.h"

#include <stdlib.h>
#include <zip.h>

#include "wheel/framing.h"
#include "wheel/sink.h"

enum { READ_AHEAD = 256 << 10, LEVEL = 6 };

struct packer {
    struct sink sink;
    const struct workers *workers;
    struct error *err;
    bool failed; /* `err` says more than libzip can */
    /* The member being read. */
    uint64_t offset;
    uint8_t *read_ahead;
    struct slice unread;
};

struct feed {
    struct packer *packer;
    const struct parcel *parcel;
    struct slice content;
    bool has_content;
};

static zip_int64_t fail(struct packer *packer)
{
    packer->failed = true;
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
    struct packer *packer = state;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT:
        zip_stat_init(data);
        ((zip_stat_t *)data)->valid = ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_WRITE:
        return sink_write(&packer->sink, data, (size_t)length, packer->err) ? (zip_int64_t)length
                                                                            : fail(packer);
    case ZIP_SOURCE_SEEK_WRITE:
        return seek_output(&packer->sink, data, length);
    case ZIP_SOURCE_TELL_WRITE:
        return (zip_int64_t)packer->sink.position;
    case ZIP_SOURCE_COMMIT_WRITE:
        return sink_drain(&packer->sink, packer->err) ? 0 : fail(packer);
    case ZIP_SOURCE_ERROR:
        return describe_failure(data, length);
    default:
        return 0;
    }
}

static bool fetch_content(struct feed *feed)
{
    const struct parcel *parcel = feed->parcel;
    if (!feed->has_content)
        feed->has_content = parcel->produce(parcel->context, &feed->content, feed->packer->err);
    return feed->has_content;
}

/* Empty members are always stored: from 1.10 on, libzip can write an empty deflated one wrongly. */
static bool is_copied(const struct parcel *parcel)
{
    return parcel->stream && parcel->stream->size > 0;
}

static zip_int64_t stat_member(struct feed *feed, zip_stat_t *status)
{
    const struct parcel *parcel = feed->parcel;
    if (!fetch_content(feed))
        return fail(feed->packer);
    zip_stat_init(status);
    status->valid = ZIP_STAT_SIZE | ZIP_STAT_MTIME;
    status->size = is_copied(parcel) ? parcel->stream->size : feed->content.size;
    status->mtime = parcel->traits.local_time;
    if (is_copied(parcel) && parcel->stream->deflated) {
        status->valid |= ZIP_STAT_COMP_METHOD | ZIP_STAT_COMP_SIZE | ZIP_STAT_CRC;
        status->comp_method = ZIP_CM_DEFLATE;
        status->comp_size = parcel->stream->packed_size;
        status->crc = parcel->crc;
    }
    return sizeof *status;
}

static bool read_ahead(struct packer *packer, const struct parcel *parcel)
{
    size_t length = (size_t)MIN_OF(parcel->stream->packed_size - packer->offset, READ_AHEAD);
    if (!stream_read_packed(parcel->stream, packer->offset, packer->read_ahead, length,
                            packer->err))
        return error_prefix(packer->err, "cannot copy %s", parcel->name);
    packer->offset += length;
    packer->unread = (struct slice){packer->read_ahead, length};
    workers_advance(packer->workers, length);
    return true;
}

static zip_int64_t read_member(struct feed *feed, void *out, size_t wanted)
{
    struct packer *packer = feed->packer;
    if (packer->unread.size == 0 && is_copied(feed->parcel) && !read_ahead(packer, feed->parcel))
        return fail(packer);
    size_t length = MIN_OF(wanted, packer->unread.size);
    if (length)
        memcpy(out, packer->unread.data, length);
    slice_cut(packer->unread, length, packer->unread.size - length, &packer->unread);
    return (zip_int64_t)length;
}

static zip_int64_t serve_member(void *state, void *data, zip_uint64_t length,
                                zip_source_cmd_t command)
{
    struct feed *feed = state;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
    case ZIP_SOURCE_STAT:
        return stat_member(feed, data);
    case ZIP_SOURCE_OPEN:
        if (!fetch_content(feed))
            return fail(feed->packer);
        feed->packer->offset = 0;
        feed->packer->unread = feed->content;
        return 0;
    case ZIP_SOURCE_READ:
        return read_member(feed, data, (size_t)length);
    case ZIP_SOURCE_ERROR:
        return describe_failure(data, length);
    default:
        return 0;
    }
}

static bool set_method(zip_t *zip, zip_uint64_t index, const struct parcel *parcel)
{
    if (is_copied(parcel) && parcel->stream->deflated)
        return true;
    bool empty = !parcel->produce && parcel->content.size == 0;
    if (parcel->store || empty)
        return zip_set_file_compression(zip, index, ZIP_CM_STORE, 0) == 0;
    return zip_set_file_compression(zip, index, ZIP_CM_DEFLATE, LEVEL) == 0;
}

static bool add_member(zip_t *zip, struct feed *feed)
{
    const struct parcel *parcel = feed->parcel;
    zip_source_t *source = zip_source_function(zip, serve_member, feed);
    /* With a guess, every version of libzip marks just the names that are not ASCII as UTF-8. */
    zip_int64_t index = source ? zip_file_add(zip, parcel->name, source, ZIP_FL_ENC_GUESS) : -1;
    if (index < 0) {
        zip_source_free(source);
        return false;
    }
    return set_method(zip, (zip_uint64_t)index, parcel)
        && zip_file_set_external_attributes(zip, (zip_uint64_t)index, 0, parcel->traits.system,
                                            parcel->traits.attributes)
               == 0;
}

static bool explain(zip_t *zip, const struct packer *packer)
{
    if (zip_error_code_zip(zip_get_error(zip)) == ZIP_ER_MEMORY)
        memory_exhausted();
    if (!packer->failed)
        error_format(packer->err, "%s", zip_strerror(zip));
    return false;
}

static bool write_members(struct packer *packer, const struct parcels *parcels, struct feed *feeds)
{
    zip_source_t *output = zip_source_function_create(serve_output, packer, NULL);
    zip_t *zip = output ? zip_open_from_source(output, ZIP_CREATE | ZIP_TRUNCATE, NULL) : NULL;
    if (!zip)
        memory_exhausted();
    bool ok = true;
    for (size_t i = 0; ok && i < parcels->count; i++) {
        const struct parcel *parcel = &parcels->items[i];
        feeds[i] = (struct feed){packer, parcel, parcel->content, !parcel->produce};
        ok = add_member(zip, &feeds[i]) || explain(zip, packer)
          || error_prefix(packer->err, "cannot add %s", parcel->name);
    }
    ok = ok && (zip_close(zip) == 0 || explain(zip, packer));
    if (!ok)
        zip_discard(zip);
    return ok;
}

static bool entry_matches(const struct entry *entry, const struct feed *feed)
{
    const struct parcel *parcel = feed->parcel;
    bool same_bytes = is_copied(parcel)
                        ? entry->crc == parcel->crc && entry->stream.size == parcel->stream->size
                              && entry->stream.packed_size == parcel->stream->packed_size
                        : entry->stream.size == feed->content.size;
    return same_bytes && strcmp(entry->name, parcel->name) == 0
        && entry->traits.attributes == parcel->traits.attributes;
}

/* libzip takes times through the local time zone, which moves those in the gap at the start of
 * summer time and those that are no date at all. They are put right here. */
static bool check_and_set_times(int fd, const struct archive *written, const struct feed *feeds,
                                struct error *err)
{
    for (size_t i = 0; i < written->count; i++) {
        const struct entry *entry = &written->entries[i];
        const struct parcel *parcel = feeds[i].parcel;
        if (!entry_matches(entry, &feeds[i]))
            return error_set(err, "%s was not written as it should be", parcel->name);
        if (entry->traits.dos_time != parcel->traits.dos_time
            && !framing_set_time(fd, entry, parcel->traits.dos_time, err))
            return false;
    }
    return true;
}

static bool explain_unreadable(const struct feed *feeds, size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        const struct stream *stream = feeds[i].parcel->stream;
        if (stream && (stream->size == UINT32_MAX || stream->packed_size == UINT32_MAX))
            return error_set(err,
                             "%s: a member of exactly 4294967295 bytes needs libzip 1.10 or newer",
                             feeds[i].parcel->name);
    }
    return error_prefix(err, "the new archive does not read back");
}

static bool read_back(const struct sink *sink, const struct feed *feeds, size_t count,
                      struct error *err)
{
    struct archive written;
    bool ok =
        (archive_read(&written, sink->fd, sink->size, err) || explain_unreadable(feeds, count, err))
        && ((written.count == count && !written.irregular)
            || error_set(err, "the new archive is not framed as it should be"))
        && check_and_set_times(sink->fd, &written, feeds, err);
    archive_release(&written);
    return ok;
}

bool packer_write(int fd, const struct parcels *parcels, const struct workers *workers,
                  struct error *err)
{
    struct packer packer = {
        .workers = workers, .err = err, .read_ahead = memory_resize(NULL, READ_AHEAD, 1)};
    struct feed *feeds = memory_alloc(parcels->count, sizeof *feeds);
    sink_open(&packer.sink, fd);
    bool ok = write_members(&packer, parcels, feeds)
           && read_back(&packer.sink, feeds, parcels->count, err);
    sink_release(&packer.sink);
    free(packer.read_ahead);
    free(feeds);
    return ok;
}
