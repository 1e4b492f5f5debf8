#include "wheel/zip/framing.h"

#include <stdlib.h>

#include "patcher/base/file.h"
#include "patcher/base/memory.h"

/* The records of PKWARE's APPNOTE.TXT, section 4.3: their fixed sizes and fields. */
enum {
    END_SIZE = 22,
    END_COUNT = 10,
    END_DIRECTORY_SIZE = 12,
    END_DIRECTORY_OFFSET = 16,
    END_COMMENT_SIZE = 20
};
enum { LOCATOR_SIZE = 20, LOCATOR_OFFSET = 8 };
enum { END64_SIZE = 56, END64_COUNT = 32, END64_DIRECTORY_SIZE = 40, END64_DIRECTORY_OFFSET = 48 };
enum {
    CENTRAL_SIZE = 46,
    CENTRAL_FLAGS = 8,
    CENTRAL_METHOD = 10,
    CENTRAL_TIME = 12,
    CENTRAL_PACKED = 20,
    CENTRAL_UNPACKED = 24,
    CENTRAL_NAME_SIZE = 28,
    CENTRAL_EXTRA_SIZE = 30,
    CENTRAL_COMMENT_SIZE = 32,
    CENTRAL_OFFSET = 42
};
enum {
    LOCAL_SIZE = 30,
    LOCAL_FLAGS = 6,
    LOCAL_METHOD = 8,
    LOCAL_TIME = 10,
    LOCAL_CRC = 14,
    LOCAL_PACKED = 18,
    LOCAL_UNPACKED = 22,
    LOCAL_NAME_SIZE = 26,
    LOCAL_EXTRA_SIZE = 28
};
enum { FLAG_ENCRYPTED = 1, FLAG_DESCRIPTOR = 1 << 3, FLAG_UTF8 = 1 << 11 };
enum { EXTRA_ZIP64 = 1, EXTRA_UNICODE_PATH = 0x7075 };
enum { FIELD_LIMIT = 0xffff, USUAL_EXTRA_SIZE = 64 };

#define LOCAL_MARK "PK\3\4"
#define CENTRAL_MARK "PK\1\2"
#define END_MARK "PK\5\6"
#define END64_MARK "PK\6\6"
#define LOCATOR_MARK "PK\6\7"

static uint16_t get16(const uint8_t *at)
{
    return (uint16_t)(at[0] | at[1] << 8);
}

static uint32_t get32(const uint8_t *at)
{
    return get16(at) | (uint32_t)get16(at + 2) << 16;
}

static uint64_t get64(const uint8_t *at)
{
    return get32(at) | (uint64_t)get32(at + 4) << 32;
}

static bool is_marked(const uint8_t *record, const char *mark)
{
    return memcmp(record, mark, 4) == 0;
}

/* Whether a record with this mark can be read at `offset`. */
static bool read_record(int fd, uint64_t offset, const char *mark, uint8_t *record, size_t size)
{
    struct error ignored;
    return file_read_at(fd, offset, record, size, &ignored) && is_marked(record, mark);
}

static bool starts_as_zip(int fd)
{
    uint8_t mark[4];
    return read_record(fd, 0, LOCAL_MARK, mark, sizeof mark);
}

static bool find_end_record(int fd, uint64_t file_size, uint8_t *record, uint64_t *offset,
                            struct error *err)
{
    size_t size = (size_t)MIN_OF(file_size, END_SIZE + FIELD_LIMIT);
    uint8_t *tail = memory_resize(NULL, size, 1);
    bool readable = file_read_at(fd, file_size - size, tail, size, err);
    bool found = false;
    for (size_t end = size; readable && !found && end >= END_SIZE; end--) {
        const uint8_t *at = tail + end - END_SIZE;
        found = is_marked(at, END_MARK) && get16(at + END_COMMENT_SIZE) <= size - end;
        if (found) {
            memcpy(record, at, END_SIZE);
            *offset = file_size - size + end - END_SIZE;
        }
    }
    free(tail);
    if (found || !readable)
        return found;
    if (starts_as_zip(fd))
        return error_set(err, "cut short: the zip archive has no directory at its end");
    return error_set(err, "not a zip archive%s", file_size ? "" : ": the file is empty");
}

/* Where zip64 records precede `*records`, takes their numbers and moves it back to them. */
static bool read_zip64_end(struct framing *framing, uint64_t *records, struct error *err)
{
    uint8_t locator[LOCATOR_SIZE];
    uint8_t end[END64_SIZE];
    if (*records < LOCATOR_SIZE + END64_SIZE
        || !read_record(framing->fd, *records - LOCATOR_SIZE, LOCATOR_MARK, locator, LOCATOR_SIZE))
        return true;
    uint64_t at = *records - LOCATOR_SIZE - END64_SIZE;
    if (!read_record(framing->fd, at, END64_MARK, end, sizeof end)) {
        uint64_t stated = get64(locator + LOCATOR_OFFSET); /* extensible data makes it longer */
        if (stated > at || !read_record(framing->fd, stated, END64_MARK, end, sizeof end))
            return error_set(err, "damaged: the zip64 end record is missing");
        at = stated;
        framing->irregular = true;
    }
    *records = at;
    framing->stated_count = get64(end + END64_COUNT);
    framing->directory_size = get64(end + END64_DIRECTORY_SIZE);
    framing->directory_offset = get64(end + END64_DIRECTORY_OFFSET);
    return true;
}

bool framing_locate(struct framing *framing, int fd, uint64_t file_size, struct error *err)
{
    uint8_t end[END_SIZE];
    uint64_t records = 0;
    if (!find_end_record(fd, file_size, end, &records, err))
        return false;
    *framing = (struct framing){.fd = fd,
                                .end = records + END_SIZE + get16(end + END_COMMENT_SIZE),
                                .directory_offset = get32(end + END_DIRECTORY_OFFSET),
                                .directory_size = get32(end + END_DIRECTORY_SIZE),
                                .stated_count = get16(end + END_COUNT)};
    if (!read_zip64_end(framing, &records, err))
        return false;
    if (!range_fits(framing->directory_offset, framing->directory_size, records))
        return error_set(err, "damaged or cut short: the zip directory lies outside the file");

    framing->start = records - framing->directory_size - framing->directory_offset;
    framing->directory_offset += framing->start;
    /* A download that broke off just after a stored archive would pass for that archive. */
    if (framing->start && starts_as_zip(fd))
        return error_set(err, "damaged or cut short: the zip directory does not cover the file");
    if (framing->start || framing->end != file_size)
        framing->irregular = true;
    return true;
}

/* The zip64 field among `extras`, or nothing. */
static struct slice find_zip64_field(struct framing *framing, struct slice extras)
{
    struct slice zip64 = {0};
    unsigned zip64_fields = 0;
    unsigned path_fields = 0;
    size_t at = 0;
    struct slice head;
    struct slice body;
    while (slice_cut(extras, at, 4, &head)
           && slice_cut(extras, at + 4, get16(head.data + 2), &body)) {
        if (get16(head.data) == EXTRA_ZIP64 && zip64_fields++ == 0)
            zip64 = body;
        path_fields += get16(head.data) == EXTRA_UNICODE_PATH;
        at += head.size + body.size;
    }
    if (at != extras.size || zip64_fields > 1 || path_fields > 1)
        framing->irregular = true;
    return zip64;
}

/* A header's number, or the next one of the zip64 field where it is too large for its place. */
static uint64_t get_wide(const uint8_t *narrow, struct slice *zip64)
{
    const uint8_t *wide = zip64->data;
    if (get32(narrow) != UINT32_MAX || !wide || !slice_cut(*zip64, 8, zip64->size - 8, zip64))
        return get32(narrow);
    return get64(wide);
}

struct central {
    const uint8_t *fixed;
    struct slice name;
    uint64_t local_offset; /* from the start of the archive */
};

static bool read_central(struct framing *framing, struct slice directory, size_t *at,
                         struct central *central)
{
    struct slice fixed;
    struct slice extras;
    if (!slice_cut(directory, *at, CENTRAL_SIZE, &fixed) || !is_marked(fixed.data, CENTRAL_MARK)
        || !slice_cut(directory, *at + CENTRAL_SIZE, get16(fixed.data + CENTRAL_NAME_SIZE),
                      &central->name)
        || !slice_cut(directory, *at + CENTRAL_SIZE + central->name.size,
                      get16(fixed.data + CENTRAL_EXTRA_SIZE), &extras))
        return false;
    struct slice zip64 = find_zip64_field(framing, extras);
    get_wide(fixed.data + CENTRAL_UNPACKED, &zip64);
    get_wide(fixed.data + CENTRAL_PACKED, &zip64);
    central->local_offset = get_wide(fixed.data + CENTRAL_OFFSET, &zip64);
    central->fixed = fixed.data;

    size_t comment_size = get16(fixed.data + CENTRAL_COMMENT_SIZE);
    if (comment_size)
        framing->irregular = true;
    *at += CENTRAL_SIZE + central->name.size + extras.size + comment_size;
    return true;
}

/* Reads the whole header into `local`, as a rule in one call. */
static bool read_local(const struct framing *framing, uint64_t offset, size_t name_size,
                       struct buffer *local, struct error *err)
{
    uint64_t room = framing->directory_offset - offset;
    size_t guess = (size_t)MIN_OF(room, LOCAL_SIZE + name_size + USUAL_EXTRA_SIZE);
    buffer_truncate(local, 0);
    if (!file_read_at(framing->fd, offset, buffer_extend(local, guess), guess, err))
        return false;
    if (guess < LOCAL_SIZE || !is_marked(local->data, LOCAL_MARK))
        return error_set(err, "damaged: its local header is missing");
    size_t size = (size_t)LOCAL_SIZE + get16(local->data + LOCAL_NAME_SIZE)
                + get16(local->data + LOCAL_EXTRA_SIZE);
    if (size > room)
        return error_set(err, "it overlaps the zip directory");
    if (size <= guess) {
        buffer_truncate(local, size);
        return true;
    }
    return file_read_at(framing->fd, offset + guess, buffer_extend(local, size - guess),
                        size - guess, err);
}

static bool is_ascii(struct slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] >= 0x80)
            return false;
    return true;
}

/* Whether a reader that streams the archive learns from `local` what the directory says. */
static bool local_is_regular(struct framing *framing, struct slice local,
                             const struct central *central, const struct entry *entry)
{
    size_t extras_at = LOCAL_SIZE + central->name.size;
    struct slice zip64 =
        find_zip64_field(framing, (struct slice){local.data + extras_at, local.size - extras_at});
    uint64_t size = get_wide(local.data + LOCAL_UNPACKED, &zip64);
    uint64_t packed_size = get_wide(local.data + LOCAL_PACKED, &zip64);
    unsigned local_flags = get16(local.data + LOCAL_FLAGS);
    unsigned central_flags = get16(central->fixed + CENTRAL_FLAGS);
    return !((local_flags | central_flags) & FLAG_DESCRIPTOR) && size == entry->stream.size
        && packed_size == entry->stream.packed_size && get32(local.data + LOCAL_CRC) == entry->crc
        && (is_ascii(central->name) || (local_flags & central_flags & FLAG_UTF8));
}

static bool check_local(struct slice local, const struct central *central, struct error *err)
{
    if (get16(local.data + LOCAL_NAME_SIZE) != central->name.size
        || memcmp(local.data + LOCAL_SIZE, central->name.data, central->name.size) != 0)
        return error_set(err, "its local header has another name: the archive is damaged, or "
                              "members overlap");
    if (memchr(central->name.data, 0, central->name.size))
        return error_set(err, "its name holds a zero byte");
    if (get16(local.data + LOCAL_FLAGS) & FLAG_ENCRYPTED)
        return error_set(err, "it is encrypted");
    if (get16(local.data + LOCAL_METHOD) != get16(central->fixed + CENTRAL_METHOD))
        return error_set(err, "damaged: its two headers name different compression methods");
    return true;
}

/* The bytes of one member, with its local header. */
struct span {
    uint64_t start, end;
    const struct entry *entry;
};

static bool place_entry(struct framing *framing, const struct central *central, struct entry *entry,
                        struct buffer *local, struct span *span, struct error *err)
{
    if (central->local_offset >= framing->directory_offset - framing->start)
        return error_set(err, "damaged: it lies outside the archive");
    entry->local_header = framing->start + central->local_offset;
    entry->traits.dos_time = get32(central->fixed + CENTRAL_TIME);
    if (!read_local(framing, entry->local_header, central->name.size, local, err)
        || !check_local(buffer_slice(local), central, err))
        return false;
    if (!local_is_regular(framing, buffer_slice(local), central, entry))
        framing->irregular = true;

    struct extent data = {.fd = framing->fd,
                          .offset = entry->local_header + local->size,
                          .size = entry->stream.packed_size};
    if (!range_fits(data.offset, data.size, framing->directory_offset))
        return error_set(err, "it overlaps the zip directory");
    entry->stream.packed_size = 0;
    stream_append(&entry->stream, data);
    *span = (struct span){entry->local_header, data.offset + data.size, entry};
    return true;
}

static int by_start(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->entry > b->entry) - (a->entry < b->entry);
}

static bool check_spans(struct framing *framing, struct span *spans, size_t count,
                        struct error *err)
{
    qsort(spans, count, sizeof *spans, by_start);
    uint64_t reached = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && spans[i].start < reached)
            return error_set(err, "the members %s and %s overlap", spans[i - 1].entry->name,
                             spans[i].entry->name);
        if (spans[i].start != reached)
            framing->irregular = true;
        reached = spans[i].end;
    }
    if (reached != framing->directory_offset)
        framing->irregular = true;
    return true;
}

static bool place_entries(struct framing *framing, struct slice directory, struct entry *entries,
                          struct span *spans, size_t count, struct error *err)
{
    struct buffer local = {0};
    size_t at = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        struct central central;
        entries[i].central_header = framing->directory_offset + at;
        if (!read_central(framing, directory, &at, &central))
            ok = error_set(err, "the zip directory is damaged");
        else if (!place_entry(framing, &central, &entries[i], &local, &spans[i], err))
            ok = error_prefix(err, "%s", entries[i].name);
    }
    buffer_release(&local);
    return ok && (at == directory.size || error_set(err, "the zip directory is damaged"));
}

bool framing_place_entries(struct framing *framing, struct entry *entries, size_t count,
                           struct error *err)
{
    size_t size = (size_t)framing->directory_size;
    uint8_t *directory = memory_resize(NULL, size, 1);
    struct span *spans = memory_alloc(count, sizeof *spans);
    bool ok = file_read_at(framing->fd, framing->directory_offset, directory, size, err)
           && place_entries(framing, (struct slice){directory, size}, entries, spans, count, err)
           && check_spans(framing, spans, count, err);
    if (count != framing->stated_count)
        framing->irregular = true;
    free(spans);
    free(directory);
    return ok;
}

bool framing_set_time(int fd, const struct entry *entry, uint32_t dos_time, struct error *err)
{
    const uint8_t bytes[] = {(uint8_t)dos_time, (uint8_t)(dos_time >> 8), (uint8_t)(dos_time >> 16),
                             (uint8_t)(dos_time >> 24)};
    return file_write_at(fd, entry->local_header + LOCAL_TIME, bytes, sizeof bytes, err)
        && file_write_at(fd, entry->central_header + CENTRAL_TIME, bytes, sizeof bytes, err);
}
