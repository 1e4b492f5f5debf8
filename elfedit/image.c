#include "elfedit/image.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WINDOW_SIZE = 4096, LARGEST_READ = 64 * 1024 };

/* Older system headers lack these. */
enum { MACHINE_CUDA = 190, MACHINE_INTEL_GPU = 205, MACHINE_AMD_GPU = 224, MACHINE_BPF = 247 };
enum { FLAG_1_PIE = 0x08000000 };

static bool window_holds(const struct image *image, uint64_t offset, size_t length)
{
    return offset >= image->window_offset
        && range_fits(offset - image->window_offset, length, image->window.size);
}

/* Keeps the bytes that the old window shares with the new one, so that a scan never makes the
 * source step back. */
static bool window_move(struct image *image, uint64_t offset, size_t length, struct error *err)
{
    struct buffer *window = &image->window;
    size_t kept = 0;
    if (window_holds(image, offset, 1)) {
        kept = window->size - (size_t)(offset - image->window_offset);
        memmove(window->data, window->data + (window->size - kept), kept);
    }
    size_t size = (size_t)MIN_OF(MAX_OF(length, (size_t)WINDOW_SIZE), image->source->size - offset);
    image->window_offset = offset;
    buffer_truncate(window, kept);
    if (source_read(image->source, offset + kept, buffer_extend(window, size - kept), size - kept,
                    err))
        return true;
    buffer_truncate(window, 0);
    if (!image->read_failure)
        image->read_failure = arena_string(&image->arena, err->message);
    return false;
}

bool image_view(struct image *image, uint64_t offset, size_t length, struct slice *bytes,
                struct error *err)
{
    if (!range_fits(offset, length, image->source->size))
        return error_set(err, "%zu bytes at offset %" PRIu64 " lie past the end of the file",
                         length, offset);
    if (!window_holds(image, offset, length) && !window_move(image, offset, length, err))
        return false;
    *bytes = (struct slice){image->window.data + (offset - image->window_offset), length};
    return true;
}

bool image_read(struct image *image, Elf_Type type, uint64_t offset, void *items, size_t count,
                struct error *err)
{
    size_t file_size = codec_size(image->codec, type);
    size_t memory_size = codec_size((struct codec){.wide = true}, type);
    for (size_t done = 0; done < count;) {
        size_t step = MIN_OF(count - done, LARGEST_READ / file_size);
        struct slice bytes;
        if (!image_view(image, offset + done * file_size, step * file_size, &bytes, err))
            return false;
        codec_decode(image->codec, type, bytes.data, (uint8_t *)items + done * memory_size, step);
        done += step;
    }
    return true;
}

const char *image_string(struct image *image, uint64_t index, struct error *err)
{
    uint64_t room = index < image->strings_size ? image->strings_size - index : 0;
    size_t limit = (size_t)MIN_OF(room, (uint64_t)IMAGE_STRING_LIMIT);
    for (size_t length = 0; length < limit;) {
        length = MIN_OF(MAX_OF(length * 4, (size_t)256), limit);
        struct slice bytes;
        if (!image_view(image, image->strings_offset + index, length, &bytes, err))
            return NULL;
        const char *text = slice_string(bytes, 0);
        if (text)
            return text;
    }
    error_format(err, "the string at index %" PRIu64 " does not end inside the string table",
                 index);
    return NULL;
}

static int compare_requests(const void *left, const void *right)
{
    const struct string_request *a = left;
    const struct string_request *b = right;
    return (a->index > b->index) - (a->index < b->index);
}

bool image_read_strings(struct image *image, struct string_requests *requests, struct arena *arena,
                        struct error *err)
{
    if (requests->count)
        qsort(requests->items, requests->count, sizeof *requests->items, compare_requests);
    const char *latest = NULL;
    uint64_t start = 0;
    size_t length = 0;
    uint64_t total = 0;
    LIST_EACH (request, requests) {
        if (!latest || request->index - start > length) {
            const char *text = image_string(image, request->index, err);
            if (!text)
                return false;
            start = request->index;
            length = strlen(text);
            latest = arena_substring(arena, text, length);
        }
        *request->text = latest + (request->index - start);
        total += length - (request->index - start);
        if (total > IMAGE_STRING_LIMIT)
            return error_set(err, "its names take more than %d MiB", IMAGE_STRING_LIMIT >> 20);
    }
    return true;
}

bool image_read_sections(struct image *image, struct sections *sections, struct error *err)
{
    const GElf_Ehdr *header = &image->header;
    size_t size = codec_size(image->codec, ELF_T_SHDR);
    GElf_Shdr first;
    *sections = (struct sections){0};
    if (header->e_shoff == 0)
        return true;
    if (header->e_shentsize != size)
        return error_set(err, "the section headers have the wrong size");
    if (!image_read(image, ELF_T_SHDR, header->e_shoff, &first, 1, err))
        return error_prefix(err, "cannot read the section headers");

    /* Numbers too large for the ELF header are kept in the first section header. */
    uint64_t count = header->e_shnum ? header->e_shnum : first.sh_size;
    size_t names = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;
    if (count > IMAGE_SECTION_LIMIT)
        return error_set(err, "it has more than %d sections", IMAGE_SECTION_LIMIT);
    if (!range_fits(header->e_shoff, count * size, image->source->size))
        return error_set(err, "the section headers lie past the end of the file");
    GElf_Shdr *items = arena_alloc(&image->arena, (size_t)count, sizeof *items);
    if (!image_read(image, ELF_T_SHDR, header->e_shoff, items, (size_t)count, err))
        return false;
    *sections = (struct sections){items, (size_t)count, (size_t)count, names < count ? names : 0};
    return true;
}

/* The loader maps whole pages, and clears the rest of the last one only before a `.bss`. Stripping
 * a file that patchelf has edited can leave its tables there. */
static bool locate_in_slack(const struct image *image, uint64_t address, uint64_t *offset)
{
    enum { SMALLEST_PAGE = 4096 };
    for (size_t i = image->segments.count; i-- > 0;) {
        const GElf_Phdr *segment = &image->segments.items[i];
        uint64_t last = segment->p_vaddr + segment->p_filesz - 1;
        bool is_mapped = address < segment->p_vaddr
                           ? address / SMALLEST_PAGE == segment->p_vaddr / SMALLEST_PAGE
                           : address / SMALLEST_PAGE == last / SMALLEST_PAGE
                                 && segment->p_filesz == segment->p_memsz;
        *offset = segment->p_offset + address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_filesz && is_mapped
            && *offset < image->source->size)
            return true;
    }
    return false;
}

bool image_locate(const struct image *image, uint64_t address, uint64_t *offset)
{
    /* A later mapping replaces an earlier one. */
    for (size_t i = image->segments.count; i-- > 0;) {
        const GElf_Phdr *segment = &image->segments.items[i];
        if (segment->p_type == PT_LOAD && address >= segment->p_vaddr
            && address - segment->p_vaddr < segment->p_filesz) {
            *offset = segment->p_offset + (address - segment->p_vaddr);
            return true;
        }
    }
    return image->uses_page_slack && locate_in_slack(image, address, offset);
}

bool image_locate_table(const struct image *image, int64_t tag, uint64_t *offset, struct error *err)
{
    const GElf_Dyn *entry = dynamic_find(&image->dynamic, tag);
    if (!entry)
        return error_set(err, "it has no dynamic entry");
    return image_locate(image, entry->d_un.d_ptr, offset)
        || error_set(err, "no segment holds its address");
}

GElf_Phdr *segments_find(const struct segments *segments, uint32_t type)
{
    for (size_t i = segments->count; i-- > 0;)
        if (segments->items[i].p_type == type)
            return &segments->items[i];
    return NULL;
}

GElf_Dyn *dynamic_find(const struct dynamic_entries *dynamic, int64_t tag)
{
    for (size_t i = dynamic->count; i-- > 0;)
        if (dynamic->items[i].d_tag == tag)
            return &dynamic->items[i];
    return NULL;
}

uint64_t dynamic_value(const struct dynamic_entries *dynamic, int64_t tag)
{
    const GElf_Dyn *entry = dynamic_find(dynamic, tag);
    return entry ? entry->d_un.d_val : 0;
}

bool tag_holds_string(int64_t tag)
{
    enum { TAG_USED = 0x7ffffffe };
    return tag == DT_NEEDED || tag == DT_SONAME || tag_is_path(tag) || tag == DT_AUXILIARY
        || tag == DT_FILTER || tag == DT_CONFIG || tag == DT_DEPAUDIT || tag == DT_AUDIT
        || tag == TAG_USED;
}

uint64_t machine_page_size(uint16_t machine)
{
    return machine == EM_X86_64 || machine == EM_386 || machine == EM_S390 ? 4096 : 65536;
}

bool image_open_header(struct image *image, struct source *source, struct error *err)
{
    *image = (struct image){.source = source};
    struct slice ident;
    if (!image_view(image, 0, EI_NIDENT, &ident, err))
        return error_prefix(err, "cannot read the ELF header");
    if (memcmp(ident.data, ELFMAG, SELFMAG) != 0)
        return error_set(err, "not an ELF file");
    unsigned class = ident.data[EI_CLASS];
    unsigned order = ident.data[EI_DATA];
    if (class != ELFCLASS32 && class != ELFCLASS64)
        return error_set(err, "unknown ELF class %u", class);
    if (order != ELFDATA2LSB && order != ELFDATA2MSB)
        return error_set(err, "unknown ELF byte order %u", order);
    image->codec = (struct codec){class == ELFCLASS64, order == ELFDATA2MSB};
    return image_read(image, ELF_T_EHDR, 0, &image->header, 1, err)
        || error_prefix(err, "cannot read the ELF header");
}

static bool is_for_a_loader(const GElf_Ehdr *header)
{
    bool for_a_device = header->e_machine == MACHINE_CUDA || header->e_machine == MACHINE_INTEL_GPU
                     || header->e_machine == MACHINE_AMD_GPU || header->e_machine == MACHINE_BPF;
    return (header->e_type == ET_DYN || header->e_type == ET_EXEC) && header->e_phnum > 0
        && !for_a_device;
}

static bool refuse(struct image *image, enum header_flaw flaw, struct error *err)
{
    image->fatal_flaw = flaw;
    return error_set(err, "%s", header_flaw_describe(flaw));
}

static bool read_segments(struct image *image, struct error *err)
{
    const GElf_Ehdr *header = &image->header;
    size_t count = header->e_phnum;
    if (header->e_phentsize != codec_size(image->codec, ELF_T_PHDR))
        return refuse(image, FLAW_HEADER_SIZE, err);
    if (count > IMAGE_SEGMENT_LIMIT)
        return error_set(err, "it has more than %d program headers", IMAGE_SEGMENT_LIMIT);
    if (!range_fits(header->e_phoff, count * header->e_phentsize, image->source->size))
        return error_set(err, "the program headers lie past the end of the file");
    image->segments =
        (struct segments){arena_alloc(&image->arena, count, sizeof(GElf_Phdr)), count, count};
    return image_read(image, ELF_T_PHDR, header->e_phoff, image->segments.items, count, err);
}

static bool check_loads(struct image *image, struct error *err)
{
    uint64_t address_limit = image->codec.wide ? UINT64_MAX : UINT32_MAX;
    LIST_EACH (segment, &image->segments) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_filesz
            && !range_fits(segment->p_offset, segment->p_filesz, image->source->size))
            return refuse(image, FLAW_CUT_SHORT, err);
        if (!range_fits(segment->p_vaddr, MAX_OF(segment->p_memsz, segment->p_filesz),
                        address_limit))
            return error_set(err, "a segment lies past the end of the address space");
    }
    return true;
}

static bool read_dynamic(struct image *image, const GElf_Phdr *segment, struct error *err)
{
    image->uses_page_slack = !image_locate(image, segment->p_vaddr, &image->dynamic_offset);
    if (!image_locate(image, segment->p_vaddr, &image->dynamic_offset))
        return error_set(err, "no segment holds the dynamic section");
    size_t size = codec_size(image->codec, ELF_T_DYN);
    for (size_t i = 0; i < IMAGE_DYNAMIC_LIMIT; i++) {
        GElf_Dyn entry;
        if (!image_read(image, ELF_T_DYN, image->dynamic_offset + i * size, &entry, 1, err))
            return error_prefix(err, "cannot read the dynamic section");
        if (entry.d_tag == DT_NULL)
            return true;
        LIST_PUSH(&image->arena, &image->dynamic, entry);
    }
    return error_set(err, "the dynamic section has %d entries or more", IMAGE_DYNAMIC_LIMIT);
}

static bool locate_strings(struct image *image, struct error *err)
{
    if (!image_locate_table(image, DT_STRTAB, &image->strings_offset, err))
        return error_prefix(err, "cannot find the string table");
    const GElf_Dyn *size = dynamic_find(&image->dynamic, DT_STRSZ);
    if (!size)
        return error_set(err, "the string table has no size");
    image->strings_size = size->d_un.d_val;
    return range_fits(image->strings_offset, image->strings_size, image->source->size)
        || error_set(err, "the string table lies past the end of the file");
}

static enum object_kind kind_of(const struct image *image)
{
    const struct dynamic_entries *dynamic = &image->dynamic;
    const GElf_Dyn *flags = dynamic_find(dynamic, DT_FLAGS_1);
    bool program = image->header.e_type == ET_EXEC || (flags && flags->d_un.d_val & FLAG_1_PIE);
    if (segments_find(&image->segments, PT_INTERP) || dynamic_find(dynamic, DT_NEEDED))
        return program ? OBJECT_PROGRAM : OBJECT_LIBRARY;
    /* Before DF_1_PIE, only DT_DEBUG told a static position-independent program apart. */
    bool old_static = dynamic_find(dynamic, DT_DEBUG) && !dynamic_find(dynamic, DT_SONAME);
    return program || old_static ? OBJECT_OTHER : OBJECT_LIBRARY;
}

/* eu-strip leaves a debug file the original's program headers, which then describe nothing. */
static bool is_debug_file(struct image *image, const GElf_Phdr *dynamic)
{
    struct sections sections;
    struct error ignored;
    if (!image_read_sections(image, &sections, &ignored))
        return false;
    LIST_EACH (section, &sections)
        if (section->sh_type == SHT_NOBITS && !(section->sh_flags & SHF_TLS)
            && section->sh_addr == dynamic->p_vaddr && section->sh_size)
            return true;
    return false;
}

bool image_open(struct image *image, struct source *source, struct error *err)
{
    if (!image_open_header(image, source, err))
        return false;
    if (!is_for_a_loader(&image->header))
        return true;
    if (!read_segments(image, err))
        return false;
    const GElf_Phdr *dynamic = segments_find(&image->segments, PT_DYNAMIC);
    if (!dynamic || dynamic->p_filesz == 0)
        return true;
    if (!check_loads(image, err) || !read_dynamic(image, dynamic, err))
        return is_debug_file(image, dynamic);
    enum object_kind kind = kind_of(image);
    if (kind != OBJECT_OTHER && !locate_strings(image, err))
        return is_debug_file(image, dynamic);
    image->kind = kind;
    return true;
}

void image_release(struct image *image)
{
    arena_release(&image->arena);
    buffer_release(&image->window);
    *image = (struct image){0};
}

bool image_finish(struct image *image, bool ok, struct error *err)
{
    if (image->read_failure)
        ok = error_set(err, "%s", image->read_failure);
    image_release(image);
    return ok;
}
