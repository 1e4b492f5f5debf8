#include "patcher/gpu/code/offload_bundle.h"

#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#include "patcher/base/text.h"

#define PLAIN_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define PACKED_MAGIC "CCOB"

enum { METHOD_ZLIB = 0, METHOD_ZSTD = 1 };
enum { COUNT_AT = sizeof PLAIN_MAGIC - 1, ENTRY_HEADER = 24 };

/* What the header of a compressed bundle says. */
struct packing {
    size_t header_size;
    uint64_t method;
    uint64_t total_size; /* 0 in the first version, which does not say */
    uint64_t unpacked_size;
};

struct workspace {
    ZSTD_DCtx *zstd;
    uint8_t head[BUNDLE_PACKED_LIMIT];
    uint8_t directory[BUNDLE_DIRECTORY_LIMIT];
};

static bool is_plain(const uint8_t *header)
{
    return memcmp(header, PLAIN_MAGIC, COUNT_AT) == 0;
}

/* `header_size` is 0 unless the bundle is compressed in a known way. */
static struct packing packing_of(const uint8_t *header)
{
    uint64_t version = little_endian(header + 4, 2);
    struct packing packing = {.method = little_endian(header + 6, 2)};
    if (memcmp(header, PACKED_MAGIC, 4) != 0 || version < 1 || version > 3
        || packing.method > METHOD_ZSTD)
        return packing;
    size_t width = version == 3 ? 8 : 4;
    size_t total_width = version == 1 ? 0 : width;
    packing.total_size = little_endian(header + 8, total_width);
    packing.unpacked_size = little_endian(header + 8 + total_width, width);
    packing.header_size = 8 + total_width + width + 8; /* a hash comes last */
    return packing;
}

size_t offload_bundle_head_size(const uint8_t *header)
{
    struct packing packing = packing_of(header);
    if (!packing.header_size)
        return is_plain(header) ? BUNDLE_DIRECTORY_LIMIT : 0;
    uint64_t size = packing.total_size ? packing.total_size : BUNDLE_PACKED_LIMIT;
    return (size_t)MAX_OF(MIN_OF(size, BUNDLE_PACKED_LIMIT), BUNDLE_HEADER);
}

/* An entry's name is like hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-. */
static bool add_entry(struct gpu_reader *reader, struct slice name)
{
    char text[256] = {0};
    memcpy(text, name.data, MIN_OF(name.size, sizeof text - 1));
    if (text_starts(text, "host-"))
        return true;
    const char *dash = strstr(text, "-gfx");
    dash = dash ? dash : strstr(text, "-amdgcnspirv");
    struct gpu_target target = {.form = GPU_FORM_UNKNOWN};
    size_t length = dash ? strspn(dash + 1, "abcdefghijklmnopqrstuvwxyz0123456789:+-") : 0;
    if (length && !dash[1 + length] && length < sizeof target.name) {
        target.form = GPU_FORM_AMD;
        memcpy(target.name, dash + 1, length);
    }
    return gpu_reader_add_target(reader, &target);
}

/* Sets `*size` to that of the bundle, which may be no more than `room`. */
static bool read_directory(struct gpu_reader *reader, struct slice bytes, uint64_t room,
                           uint64_t *size)
{
    if (bytes.size < BUNDLE_HEADER || !is_plain(bytes.data))
        return gpu_reader_damaged(reader);
    uint64_t at = BUNDLE_HEADER;
    *size = at;
    for (uint64_t left = little_endian(bytes.data + COUNT_AT, 8); left; left--) {
        struct slice entry;
        struct slice name;
        if (!slice_cut(bytes, at, ENTRY_HEADER, &entry)
            || !slice_cut(bytes, at + ENTRY_HEADER, little_endian(entry.data + 16, 8), &name))
            return gpu_reader_damaged(reader);
        uint64_t offset = little_endian(entry.data, 8);
        uint64_t length = little_endian(entry.data + 8, 8);
        if (!range_fits(offset, length, room))
            return gpu_reader_damaged(reader);
        if (!gpu_reader_count_header(reader) || !add_entry(reader, name))
            return false;
        at += ENTRY_HEADER + name.size;
        *size = MAX_OF(*size, MAX_OF(at, offset + length));
    }
    return gpu_reader_end_container(reader);
}

/* Both fill as much of the directory as they can, and return how much that is. */

static size_t unpack_zlib(struct workspace *work, struct slice packed)
{
    z_stream stream = {.next_in = (Bytef *)packed.data,
                       .avail_in = (uInt)packed.size,
                       .next_out = work->directory,
                       .avail_out = sizeof work->directory};
    if (inflateInit(&stream) != Z_OK)
        memory_exhausted();
    int status = inflate(&stream, Z_SYNC_FLUSH);
    inflateEnd(&stream);
    return status == Z_OK || status == Z_STREAM_END ? stream.total_out : 0;
}

static size_t unpack_zstd(struct workspace *work, struct slice packed)
{
    work->zstd = work->zstd ? work->zstd : ZSTD_createDCtx();
    if (!work->zstd)
        memory_exhausted();
    ZSTD_DCtx_reset(work->zstd, ZSTD_reset_session_only);
    ZSTD_inBuffer in = {packed.data, packed.size, 0};
    ZSTD_outBuffer out = {work->directory, sizeof work->directory, 0};
    return ZSTD_isError(ZSTD_decompressStream(work->zstd, &out, &in)) ? 0 : out.pos;
}

/* Takes the first bytes of the bundle. Sets `*size` to 0 if its end is not known. */
static bool read_bundle(struct gpu_reader *reader, struct workspace *work, struct slice head,
                        uint64_t room, uint64_t *size)
{
    struct packing packing = packing_of(head.data);
    if (!packing.header_size)
        return read_directory(reader, head, room, size);
    struct slice packed;
    if (packing.total_size > room
        || !slice_cut(head, packing.header_size, head.size - packing.header_size, &packed))
        return gpu_reader_damaged(reader);
    struct slice directory = {work->directory, packing.method == METHOD_ZLIB
                                                   ? unpack_zlib(work, packed)
                                                   : unpack_zstd(work, packed)};
    bool ok = read_directory(reader, directory, packing.unpacked_size, size);
    *size = packing.total_size;
    return ok;
}

static bool read_bundles(struct gpu_reader *reader, struct workspace *work)
{
    static const uint8_t padding[BUNDLE_HEADER];
    bool is_inside = false; /* of a bundle whose end is not known */
    for (uint64_t at = 0; at < reader->size;) {
        uint8_t header[BUNDLE_HEADER] = {0};
        uint64_t room = reader->size - at;
        if (!gpu_reader_count_header(reader)
            || !gpu_reader_read(reader, at, header, (size_t)MIN_OF(room, sizeof header)))
            return false;
        uint64_t size = 0;
        struct slice head = {work->head, (size_t)MIN_OF(room, offload_bundle_head_size(header))};
        if (head.size >= BUNDLE_HEADER) {
            if (!gpu_reader_read(reader, at, work->head, head.size)
                || !read_bundle(reader, work, head, room, &size))
                return false;
            is_inside = size == 0;
        } else if (!is_inside && memcmp(header, padding, sizeof header) != 0) {
            return gpu_reader_fail(reader, "a container is of an unknown kind");
        }
        at += MAX_OF((size + BUNDLE_ALIGNMENT - 1) / BUNDLE_ALIGNMENT, 1) * BUNDLE_ALIGNMENT;
    }
    return reader->container_count || gpu_reader_damaged(reader);
}

bool offload_bundles_read(struct gpu_reader *reader)
{
    struct workspace *work = memory_alloc(1, sizeof *work);
    bool ok = read_bundles(reader, work);
    ZSTD_freeDCtx(work->zstd);
    free(work);
    return ok;
}
