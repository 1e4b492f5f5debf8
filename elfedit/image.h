/* An ELF file as the loader sees it: its headers and dynamic entries, and checked reads of the
 * rest. Reads go through one small window, so neighbours cost one read of the source. */
#ifndef WHEELFIX_ELFEDIT_IMAGE_H
#define WHEELFIX_ELFEDIT_IMAGE_H

#include "elfedit/codec.h"
#include "elfedit/header_flaw.h"
#include "elfedit/object_kind.h"
#include "patcher/base/list.h"
#include "patcher/base/source.h"

#ifndef PT_GNU_PROPERTY /* before glibc 2.32 */
#define PT_GNU_PROPERTY 0x6474e553
#endif

#ifndef DT_RELR /* before glibc 2.36 */
#define DT_RELR 36
#define DT_RELRENT 37
#endif

/* Far above any real file, and low enough that comparing headers in pairs stays quick. */
enum {
    IMAGE_SEGMENT_LIMIT = 1024,
    IMAGE_SECTION_LIMIT = 1 << 17,
    IMAGE_DYNAMIC_LIMIT = 1 << 14, /* entries */
    IMAGE_STRING_LIMIT = 16 << 20, /* bytes in one string, or in one batch of them */
};

struct segments {
    LIST_OF(GElf_Phdr);
};

struct sections {
    LIST_OF(GElf_Shdr);
    size_t names; /* the index of `.shstrtab`, or 0 */
};

struct dynamic_entries {
    LIST_OF(GElf_Dyn);
};

struct image {
    struct source *source;
    struct arena arena;
    struct codec codec;
    GElf_Ehdr header;
    struct buffer window;
    uint64_t window_offset;
    const char *read_failure;    /* why the source first failed, if it has */
    enum header_flaw fatal_flaw; /* if one kept the image from opening */

    enum object_kind kind; /* with OBJECT_OTHER, nothing below may be used */
    struct segments segments;
    struct dynamic_entries dynamic; /* up to, and without, the first DT_NULL */
    uint64_t dynamic_offset;
    bool
        uses_page_slack; /* its tables lie beside a segment, in the rest of a page that is mapped */
    uint64_t strings_offset, strings_size; /* `.dynstr`, inside the file */
};

/* Both fill `image` from scratch, and the caller releases it either way. The first reads only the
 * ELF header, and leaves `kind` as OBJECT_OTHER. */
bool image_open_header(struct image *image, struct source *source, struct error *err);
bool image_open(struct image *image, struct source *source, struct error *err);

void image_release(struct image *image);

/* Releases the image and returns `ok`, unless the source failed at some point: callers pass over
 * damage that a loader would ignore, and a failed read must not be taken for that. */
bool image_finish(struct image *image, bool ok, struct error *err);

/* Bytes of the file, good until the next read of this image. */
bool image_view(struct image *image, uint64_t offset, size_t length, struct slice *bytes,
                struct error *err);

/* Decodes `count` items of a type that codec.h lists. */
bool image_read(struct image *image, Elf_Type type, uint64_t offset, void *items, size_t count,
                struct error *err);

/* The string at `index` of `.dynstr`, good until the next read of this image. NULL on failure. */
const char *image_string(struct image *image, uint64_t index, struct error *err);

struct string_request {
    uint64_t index;
    const char **text;
};

struct string_requests {
    LIST_OF(struct string_request);
};

/* Reads many strings of `.dynstr` into `arena`, in file order. Sorts `requests`. Strings that
 * overlap in the file overlap in memory, so they never take more room than the table. */
bool image_read_strings(struct image *image, struct string_requests *requests, struct arena *arena,
                        struct error *err);

/* The section headers, in the image's arena. None, and no error, if the file says it has none. */
bool image_read_sections(struct image *image, struct sections *sections, struct error *err);

/* Where the byte at `address` is in the file. False if no PT_LOAD takes it from there. */
bool image_locate(const struct image *image, uint64_t address, uint64_t *offset);

/* Where the table that `tag` points at is in the file. Fails if the tag is absent. */
bool image_locate_table(const struct image *image, int64_t tag, uint64_t *offset,
                        struct error *err);

/* These give the last match, which is the one that the loader obeys, or NULL. */
GElf_Phdr *segments_find(const struct segments *segments, uint32_t type);
GElf_Dyn *dynamic_find(const struct dynamic_entries *dynamic, int64_t tag);

/* The value of the entry with this tag, or 0. */
uint64_t dynamic_value(const struct dynamic_entries *dynamic, int64_t tag);

/* Whether the entry's value is an index into `.dynstr`. */
bool tag_holds_string(int64_t tag);

static inline bool tag_is_path(int64_t tag)
{
    return tag == DT_RPATH || tag == DT_RUNPATH;
}

static inline bool tag_names_a_library(int64_t tag)
{
    return tag == DT_NEEDED || tag == DT_FILTER || tag == DT_AUXILIARY;
}

/* The largest page that a kernel for `machine` may use. */
uint64_t machine_page_size(uint16_t machine);

/* Whether two ranges share a byte. Cannot overflow. */
static inline bool ranges_overlap(uint64_t a, uint64_t a_size, uint64_t b, uint64_t b_size)
{
    return a_size && b_size && (a <= b ? b - a < a_size : a - b < b_size);
}

/* `alignment` is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

#endif
