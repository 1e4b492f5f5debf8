#include "wheel/zip/archive.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zip.h>

#include "wheel/zip/framing.h"

static bool check_count(uint64_t count, struct error *err)
{
    return count <= MEMBER_COUNT_LIMIT
        || error_set(err, "%" PRIu64 " members are past the limit of %zu", count,
                     MEMBER_COUNT_LIMIT);
}

static bool check_directory_limits(const struct framing *framing, struct error *err)
{
    return check_count(framing->stated_count, err)
        && (framing->directory_size <= DIRECTORY_SIZE_LIMIT
            || error_set(err, "the zip directory is past the limit of %zu MiB",
                         DIRECTORY_SIZE_LIMIT >> 20));
}

static void explain(zip_error_t *cause, struct error *err)
{
    if (zip_error_code_zip(cause) == ZIP_ER_MEMORY)
        memory_exhausted();
    if (zip_error_code_zip(cause) == ZIP_ER_EXISTS)
        error_format(err, "duplicate member names");
    else
        error_format(err, "the zip directory is damaged (%s)", zip_error_strerror(cause));
}

/* libzip sees just the archive, since it gives up on bytes in front of one. */
static zip_t *open_directory(const struct framing *framing, struct error *err)
{
    int fd = fcntl(framing->fd, F_DUPFD_CLOEXEC, 0);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "rb");
    if (!file) {
        error_format_errno(err, "cannot read");
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *source = zip_source_filep_create(
        file, framing->start, (zip_int64_t)(framing->end - framing->start), &cause);
    zip_t *zip = source ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
    if (!zip)
        explain(&cause, err);
    if (!source)
        (void)fclose(file);
    else if (!zip)
        zip_source_free(source);
    zip_error_fini(&cause);
    return zip;
}

/* libzip takes a name with a control character for code page 437, and would turn that character
 * into a picture. */
static const char *name_of(zip_t *zip, size_t index)
{
    const char *raw = zip_get_name(zip, index, ZIP_FL_ENC_RAW);
    for (const char *at = raw; at && *at; at++)
        if ((unsigned char)*at >= 0x80)
            return zip_get_name(zip, index, ZIP_FL_ENC_GUESS);
    return raw;
}

static bool check_method(const zip_stat_t *status, struct error *err)
{
    if (status->encryption_method != ZIP_EM_NONE)
        return error_set(err, "it is encrypted");
    if (status->comp_method != ZIP_CM_STORE && status->comp_method != ZIP_CM_DEFLATE)
        return error_set(err,
                         "unknown compression method %u; a wheel's members are stored or "
                         "deflated",
                         status->comp_method);
    if (status->comp_method == ZIP_CM_STORE && status->size != status->comp_size)
        return error_set(err, "damaged: it is stored, but its two sizes differ");
    return true;
}

static bool read_entry(struct archive *archive, zip_t *zip, size_t index, struct error *err)
{
    struct entry *entry = &archive->entries[index];
    const char *name = name_of(zip, index);
    zip_stat_t status;
    if (!name || zip_stat_index(zip, index, ZIP_FL_ENC_RAW, &status) != 0
        || zip_file_get_external_attributes(zip, index, 0, &entry->traits.system,
                                            &entry->traits.attributes)
               != 0) {
        explain(zip_get_error(zip), err);
        return false;
    }
    entry->name = arena_string(&archive->arena, name);
    entry->crc = status.crc;
    entry->traits.local_time = status.mtime;
    entry->stream = (struct stream){.deflated = status.comp_method == ZIP_CM_DEFLATE,
                                    .size = status.size,
                                    .packed_size = status.comp_size};
    /* Some writers call an empty member deflated and give it no bytes. pip accepts that. */
    if (entry->stream.deflated && status.size == 0 && status.comp_size == 0) {
        entry->stream.deflated = false;
        archive->irregular = true;
    }
    return check_method(&status, err) || error_prefix(err, "%s", name);
}

static bool read_entries(struct archive *archive, const struct framing *framing, struct error *err)
{
    zip_t *zip = open_directory(framing, err);
    if (!zip)
        return false;
    uint64_t count = (uint64_t)zip_get_num_entries(zip, 0);
    bool ok = check_count(count, err);
    if (ok) {
        archive->count = (size_t)count;
        archive->entries = memory_alloc(archive->count, sizeof *archive->entries);
    }
    for (size_t i = 0; ok && i < archive->count; i++)
        ok = read_entry(archive, zip, i, err);
    zip_discard(zip);
    return ok;
}

bool archive_read(struct archive *archive, int fd, uint64_t file_size, struct error *err)
{
    *archive = (struct archive){0};
    struct framing framing = {0};
    bool ok = framing_locate(&framing, fd, file_size, err) && check_directory_limits(&framing, err)
           && read_entries(archive, &framing, err)
           && framing_place_entries(&framing, archive->entries, archive->count, err);
    archive->irregular = archive->irregular || framing.irregular;
    return ok;
}

void archive_release(struct archive *archive)
{
    for (size_t i = 0; i < archive->count; i++)
        stream_release(&archive->entries[i].stream);
    free(archive->entries);
    arena_release(&archive->arena);
    *archive = (struct archive){0};
}

bool entry_check_crc(const struct entry *entry, uint32_t crc, struct error *err)
{
    return crc == entry->crc
        || error_set(err, "damaged: its CRC is %08" PRIx32 " and should be %08" PRIx32, crc,
                     entry->crc);
}
