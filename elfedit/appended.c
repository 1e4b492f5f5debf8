/* Code finds its appended data in one of three ways: back from the end of the file (zip,
 * PyInstaller), forward from the end of the section headers (AppImage), or at an offset that was
 * compiled in. A file that grows keeps all three working. The data stays at its offset, and the
 * file ends with the section headers and then a copy of the data.
 *
 * That fails for data which is found from the end but counts from the start, since its reader
 * would mix the two copies. It shows by holding its own offset, or the file's size, near its end.
 */
#include "elfedit/appended.h"

#include <inttypes.h>

enum {
    CHUNK = 64 * 1024,
    COPY_LIMIT = 64 << 20,
    TRAILER_SIZE = 64,
    ZIP_END_SIZE = 22, /* the record that ends an archive, but for a comment of up to 64 KiB */
};

/* A range that lies outside the file is damage, and describes nothing. */
static uint64_t reach(const struct image *image, uint64_t end, uint64_t offset, uint64_t size)
{
    return size && range_fits(offset, size, image->source->size) ? MAX_OF(end, offset + size) : end;
}

static uint64_t end_of_description(const struct image *image, const struct sections *sections)
{
    const GElf_Ehdr *header = &image->header;
    uint64_t end =
        reach(image, 0, header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize);
    end = reach(image, end, header->e_shoff, sections->count * header->e_shentsize);
    LIST_EACH (section, sections)
        if (section->sh_type != SHT_NULL && section->sh_type != SHT_NOBITS)
            end = reach(image, end, section->sh_offset, section->sh_size);
    LIST_EACH (segment, &image->segments)
        end = reach(image, end, segment->p_offset, segment->p_filesz);
    return end;
}

/* Padding can be gigabytes long, and memcmp passes over it many bytes at a time. */
static bool is_all_zeros(struct slice bytes)
{
    return bytes.data[0] == 0 && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0;
}

bool appended_find(struct image *image, const struct sections *sections, struct appended *appended,
                   struct error *err)
{
    uint64_t size = image->source->size;
    uint64_t start = end_of_description(image, sections);
    *appended = (struct appended){0};
    for (uint64_t offset = start; offset < size; offset += CHUNK) {
        struct slice bytes;
        if (!image_view(image, offset, (size_t)MIN_OF(size - offset, (uint64_t)CHUNK), &bytes, err))
            return false;
        if (is_all_zeros(bytes))
            continue;
        size_t zeros = 0;
        while (bytes.data[zeros] == 0)
            zeros++;
        *appended = (struct appended){start, size - start, offset + zeros};
        return true;
    }
    return true;
}

bool appended_exists(struct source *source)
{
    struct image image;
    struct sections sections;
    struct appended appended;
    struct error ignored;
    bool is_known = image_open(&image, source, &ignored)
                 && image_read_sections(&image, &sections, &ignored)
                 && appended_find(&image, &sections, &appended, &ignored);
    image_release(&image);
    return !is_known || appended.size;
}

static uint32_t word_at(const uint8_t *bytes, bool big_endian)
{
    uint32_t word;
    codec_decode((struct codec){.big_endian = big_endian}, ELF_T_WORD, bytes, &word, 1);
    return word;
}

/* In each of these, `last` is the end of the appended data. */

static bool is_a_signature(struct slice last)
{
    static const char mark[] = "~Module signature appended~\n";
    size_t length = sizeof mark - 1;
    return last.size >= length && memcmp(last.data + last.size - length, mark, length) == 0;
}

/* As `zip -A` leaves one: its directory's offset and size add up to where the directory ends. */
static bool is_a_zip_with_file_offsets(struct slice last, uint64_t file_size)
{
    for (size_t back = ZIP_END_SIZE; back <= last.size; back++) {
        const uint8_t *record = last.data + last.size - back;
        if (memcmp(record, "PK\5\6", 4) == 0)
            return (uint64_t)word_at(record + 12, false) + word_at(record + 16, false)
                == file_size - back;
    }
    return false;
}

/* A 64-bit number shows by its lower half. */
static bool names_its_position(struct slice last, const struct appended *appended)
{
    for (size_t back = sizeof(uint32_t); back <= MIN_OF(last.size, (size_t)TRAILER_SIZE); back++)
        for (int big_endian = 0; big_endian < 2; big_endian++) {
            uint32_t word = word_at(last.data + last.size - back, big_endian);
            if (word == (uint32_t)appended->offset || word == (uint32_t)appended->content
                || word == (uint32_t)(appended->offset + appended->size))
                return true;
        }
    return false;
}

bool appended_check(struct image *image, const struct appended *appended, bool grows,
                    struct error *err)
{
    uint64_t file_size = image->source->size;
    size_t length = (size_t)MIN_OF(appended->size, (uint64_t)CHUNK + ZIP_END_SIZE);
    struct slice last;
    if (length == 0)
        return true;
    if (!image_view(image, file_size - length, length, &last, err))
        return false;
    if (is_a_signature(last))
        return error_set(err, "it ends with a signature, which any change would make invalid");
    if (!grows)
        return true;
    if (is_a_zip_with_file_offsets(last, file_size) || names_its_position(last, appended))
        return error_set(err,
                         "it ends with %" PRIu64 " bytes of appended data that record their "
                         "position in the file, and would be misread if the file grew",
                         appended->size);
    return appended->size <= COPY_LIMIT
        || error_set(err,
                     "it ends with %" PRIu64 " bytes of appended data, and at most %d MiB are "
                     "copied to the end of a file that must grow",
                     appended->size, COPY_LIMIT >> 20);
}
