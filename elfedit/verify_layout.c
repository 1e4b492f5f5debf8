#include "elfedit/verify_layout.h"

enum { CHUNK = 64 * 1024 };

struct range {
    uint64_t offset, size;
};

struct comparison {
    struct image *old, *new;
    const struct patch *patch;
    struct sections old_sections, new_sections;
    struct {
        LIST_OF(struct range);
    } writable; /* the bytes that an overwrite may touch */
};

static void allow(struct comparison *comparison, uint64_t offset, uint64_t size)
{
    LIST_PUSH(&comparison->new->arena, &comparison->writable, (struct range){offset, size});
}

static bool check_bytes(struct comparison *comparison, uint64_t old_offset, uint64_t new_offset,
                        uint64_t size, struct error *err)
{
    for (uint64_t done = 0; done < size; done += CHUNK) {
        size_t step = (size_t)MIN_OF(size - done, (uint64_t)CHUNK);
        struct slice before;
        struct slice after;
        if (!image_view(comparison->old, old_offset + done, step, &before, err)
            || !image_view(comparison->new, new_offset + done, step, &after, err))
            return false;
        if (memcmp(before.data, after.data, step) != 0)
            return error_set(err, "a table changed as it moved");
    }
    return true;
}

static bool is_mapped(const struct image *image, uint64_t address, uint64_t offset, uint64_t size)
{
    uint64_t first;
    uint64_t last;
    return size == 0
        || (image_locate(image, address, &first) && image_locate(image, address + size - 1, &last)
            && first == offset && last == offset + size - 1);
}

static const GElf_Phdr *find_load(const struct image *image, uint64_t address, uint64_t offset)
{
    LIST_EACH (load, &image->segments)
        if (load->p_type == PT_LOAD && load->p_vaddr == address && load->p_offset == offset)
            return load;
    return NULL;
}

static bool holds_a_section(const struct sections *sections, const GElf_Phdr *load)
{
    LIST_EACH (section, sections)
        if (section->sh_flags & SHF_ALLOC && section->sh_offset < load->p_offset + load->p_memsz
            && ranges_overlap(section->sh_addr, section->sh_size, load->p_vaddr, load->p_memsz))
            return true;
    return false;
}

static bool load_is_kept(struct comparison *comparison, const GElf_Phdr *before)
{
    const GElf_Phdr *after = find_load(comparison->new, before->p_vaddr, before->p_offset);
    if (!after)
        return comparison->new_sections.count
            && !holds_a_section(&comparison->new_sections, before);
    GElf_Phdr wanted = *before;
    if (before->p_filesz == before->p_memsz && after->p_filesz > before->p_filesz) {
        wanted.p_filesz = wanted.p_memsz = after->p_filesz;
        allow(comparison, before->p_offset + before->p_filesz, after->p_filesz - before->p_filesz);
    }
    return memcmp(&wanted, after, sizeof wanted) == 0;
}

static bool check_loads(struct comparison *comparison, struct error *err)
{
    LIST_EACH (load, &comparison->old->segments)
        if (load->p_type == PT_LOAD && !load_is_kept(comparison, load))
            return error_set(err, "a segment was lost or changed");
    uint64_t page = machine_page_size(comparison->new->header.e_machine);
    uint64_t highest = 0;
    LIST_EACH (load, &comparison->new->segments) {
        if (load->p_type != PT_LOAD)
            continue;
        if (!find_load(comparison->old, load->p_vaddr, load->p_offset)
            && (load->p_vaddr / page * page < highest || (load->p_vaddr - load->p_offset) % page
                || load->p_flags & PF_X
                || load != segments_find(&comparison->new->segments, PT_LOAD)))
            return error_set(err, "the new segment cannot be mapped");
        highest = MAX_OF(highest, load->p_vaddr + load->p_memsz);
    }
    return true;
}

static bool segment_matches(struct comparison *comparison, const GElf_Phdr *before,
                            const GElf_Phdr *after)
{
    const struct image *new = comparison->new;
    GElf_Phdr wanted = *before;
    if (before->p_type == PT_GNU_STACK)
        wanted.p_flags &= after->p_flags | ~(uint32_t)PF_X;
    if (memcmp(&wanted, after, sizeof wanted) == 0)
        return before->p_type != PT_PHDR || new->header.e_phnum <= comparison->old->header.e_phnum;
    if (after->p_type != before->p_type || after->p_flags != before->p_flags
        || !is_mapped(new, after->p_vaddr, after->p_offset, after->p_filesz))
        return false;
    struct error ignored;
    switch (before->p_type) {
    case PT_PHDR:
        return after->p_offset == new->header.e_phoff
            && after->p_filesz == (uint64_t) new->header.e_phnum *new->header.e_phentsize;
    case PT_DYNAMIC:
        return after->p_filesz / codec_size(new->codec, ELF_T_DYN) > new->dynamic.count;
    case PT_NOTE:
    case PT_INTERP:
    case PT_GNU_PROPERTY:
        allow(comparison, after->p_offset, after->p_filesz);
        return after->p_filesz == before->p_filesz
            && check_bytes(comparison, before->p_offset, after->p_offset, after->p_filesz,
                           &ignored);
    default:
        return false;
    }
}

/* The other headers keep their order. Only PT_NULL and PT_NOTE may go, and PT_GNU_STACK come. */
static bool check_other_segments(struct comparison *comparison, struct error *err)
{
    const struct segments *new = &comparison->new->segments;
    size_t next = 0;
    LIST_EACH (before, &comparison->old->segments) {
        if (before->p_type == PT_LOAD || before->p_type == PT_NULL)
            continue;
        while (next < new->count
               && (new->items[next].p_type == PT_LOAD || new->items[next].p_type == PT_NULL))
            next++;
        if (next < new->count && segment_matches(comparison, before, &new->items[next]))
            next++;
        else if (before->p_type != PT_NOTE)
            return error_set(err, "a program header was lost or changed");
    }
    for (; next < new->count; next++) {
        uint32_t type = new->items[next].p_type;
        if (type != PT_LOAD && type != PT_NULL && type != PT_GNU_STACK)
            return error_set(err, "a program header was added or changed");
    }
    return true;
}

static bool followed_its_section(const struct comparison *comparison, uint64_t before,
                                 uint64_t after)
{
    for (size_t i = 0; i < comparison->old_sections.count; i++)
        if (comparison->old_sections.items[i].sh_addr == before
            && comparison->old_sections.items[i].sh_size
            && comparison->old_sections.items[i].sh_flags & SHF_ALLOC)
            return comparison->new_sections.items[i].sh_addr == after;
    return before == after;
}

static bool entry_matches(const struct comparison *comparison, const GElf_Dyn *before,
                          const GElf_Dyn *after)
{
    if (before->d_tag != after->d_tag)
        return false;
    switch (before->d_tag) {
    case DT_STRTAB:
    case DT_STRSZ:
        return true; /* proved by reading every name through them */
    case DT_HASH:
    case DT_GNU_HASH:
    case DT_SYMTAB:
    case DT_VERSYM:
    case DT_VERDEF:
    case DT_VERNEED:
        return followed_its_section(comparison, before->d_un.d_ptr, after->d_un.d_ptr);
    default:
        return before->d_un.d_val == after->d_un.d_val;
    }
}

static const GElf_Dyn *next_entry(const struct dynamic_entries *dynamic, size_t *index)
{
    while (*index < dynamic->count && tag_is_path(dynamic->items[*index].d_tag))
        ++*index;
    return *index < dynamic->count ? &dynamic->items[(*index)++] : NULL;
}

static bool check_dynamic(const struct comparison *comparison, struct error *err)
{
    const struct image *new = comparison->new;
    if (new->strings_size != comparison->old->strings_size
        && !is_mapped(new, dynamic_find(&new->dynamic, DT_STRTAB)->d_un.d_ptr, new->strings_offset,
                      new->strings_size))
        return error_set(err, "the string table is not mapped whole");
    for (size_t old_index = 0, new_index = 0;;) {
        const GElf_Dyn *before = next_entry(&comparison->old->dynamic, &old_index);
        const GElf_Dyn *after = next_entry(&new->dynamic, &new_index);
        if (!before && !after)
            return true;
        if (!before || !after || !entry_matches(comparison, before, after))
            return error_set(err, "a dynamic entry changed");
    }
}

/* Entries `first` to `end` may differ only by following their section. */
static bool check_symbols(struct comparison *comparison, size_t section, uint64_t first,
                          uint64_t end, struct error *err)
{
    const GElf_Shdr *old = comparison->old_sections.items;
    const GElf_Shdr *new = comparison->new_sections.items;
    size_t size = codec_size(comparison->old->codec, ELF_T_SYM);
    for (uint64_t i = first; i < MIN_OF(end, old[section].sh_size / size); i++) {
        GElf_Sym before;
        GElf_Sym after;
        if (!image_read(comparison->old, ELF_T_SYM, old[section].sh_offset + i * size, &before, 1,
                        err)
            || !image_read(comparison->new, ELF_T_SYM, new[section].sh_offset + i *size, &after, 1,
                           err))
            return false;
        if (before.st_value != after.st_value && before.st_shndx < comparison->old_sections.count)
            before.st_value += new[before.st_shndx].sh_addr - old[before.st_shndx].sh_addr;
        if (memcmp(&before, &after, sizeof before) != 0)
            return error_set(err, "a symbol changed");
    }
    return true;
}

static bool check_overwritten_symbols(struct comparison *comparison, size_t section,
                                      struct error *err)
{
    const GElf_Shdr *table = &comparison->old_sections.items[section];
    size_t size = codec_size(comparison->old->codec, ELF_T_SYM);
    for (size_t i = 0; i < comparison->patch->count; i++) {
        const struct overwrite *overwrite = &comparison->patch->overwrites[i];
        if (!ranges_overlap(overwrite->offset, overwrite->bytes.size, table->sh_offset,
                            table->sh_size))
            continue;
        uint64_t start = MAX_OF(overwrite->offset, table->sh_offset) - table->sh_offset;
        uint64_t end = overwrite->offset + overwrite->bytes.size - table->sh_offset;
        if (!check_symbols(comparison, section, start / size, (end + size - 1) / size, err))
            return false;
        allow(comparison, table->sh_offset + start, MIN_OF(end, table->sh_size) - start);
    }
    return true;
}

static bool check_section(struct comparison *comparison, size_t index, struct error *err)
{
    const struct image *new = comparison->new;
    const GElf_Shdr *before = &comparison->old_sections.items[index];
    const GElf_Shdr *after = &comparison->new_sections.items[index];
    bool symbols = before->sh_type == SHT_SYMTAB || before->sh_type == SHT_DYNSYM;
    if (memcmp(before, after, sizeof *before) == 0)
        return !symbols || check_overwritten_symbols(comparison, index, err);

    bool strings = before->sh_type == SHT_STRTAB && after->sh_offset == new->strings_offset
                && after->sh_size == new->strings_size;
    bool dynamic = before->sh_type == SHT_DYNAMIC && after->sh_offset == new->dynamic_offset;
    GElf_Shdr wanted = *before;
    wanted.sh_offset = after->sh_offset;
    wanted.sh_addr = after->sh_addr;
    if (strings || dynamic)
        wanted.sh_size = after->sh_size;
    bool movable = before->sh_type != SHT_NOBITS && !(before->sh_flags & SHF_EXECINSTR);
    if (!movable || memcmp(&wanted, after, sizeof wanted) != 0
        || (after->sh_flags & SHF_ALLOC
            && !is_mapped(new, after->sh_addr, after->sh_offset, after->sh_size)))
        return error_set(err, "the header of section %zu is wrong", index);
    allow(comparison, after->sh_offset, after->sh_size);
    if (symbols)
        return check_symbols(comparison, index, 0, UINT64_MAX, err);
    return strings || dynamic
        || check_bytes(comparison, before->sh_offset, after->sh_offset, after->sh_size, err);
}

static bool check_sections(struct comparison *comparison, struct error *err)
{
    struct error ignored;
    if (!image_read_sections(comparison->old, &comparison->old_sections, &ignored))
        return true;
    if (!image_read_sections(comparison->new, &comparison->new_sections, err))
        return false;
    if (comparison->new_sections.count != comparison->old_sections.count)
        return error_set(err, "the number of sections changed");
    for (size_t i = 0; i < comparison->old_sections.count; i++)
        if (!check_section(comparison, i, err))
            return false;
    return true;
}

static bool is_allowed(const struct comparison *comparison, uint64_t offset, uint64_t size)
{
    for (uint64_t end = offset + size; offset < end;) {
        uint64_t reached = offset;
        LIST_EACH (range, &comparison->writable)
            if (ranges_overlap(offset, 1, range->offset, range->size))
                reached = MAX_OF(reached, range->offset + range->size);
        if (reached == offset)
            return false;
        offset = reached;
    }
    return true;
}

/* Whether the range touches a section that stayed put and that no edit has business with. */
static bool hits_a_bystander(const struct comparison *comparison, uint64_t offset, uint64_t size)
{
    const struct image *old = comparison->old;
    for (size_t i = 0; i < comparison->old_sections.count; i++) {
        const GElf_Shdr *section = &comparison->old_sections.items[i];
        uint32_t type = section->sh_type;
        if (type != SHT_NULL && type != SHT_NOBITS && type != SHT_SYMTAB && type != SHT_DYNSYM
            && section->sh_offset == comparison->new_sections.items[i].sh_offset
            && section->sh_offset != old->strings_offset
            && section->sh_offset != old->dynamic_offset
            && ranges_overlap(offset, size, section->sh_offset, section->sh_size))
            return true;
    }
    return false;
}

static bool check_overwrites(struct comparison *comparison, struct error *err)
{
    const struct image *old = comparison->old;
    const struct image *new = comparison->new;
    const GElf_Ehdr *header = &new->header;
    size_t entries = MAX_OF(old->dynamic.count, new->dynamic.count) + 1;
    allow(comparison, 0, codec_size(new->codec, ELF_T_EHDR));
    allow(comparison, header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize);
    allow(comparison, header->e_shoff, comparison->new_sections.count * header->e_shentsize);
    allow(comparison, new->dynamic_offset, entries * codec_size(new->codec, ELF_T_DYN));
    allow(comparison, old->strings_offset, old->strings_size);
    for (size_t i = 0; i < comparison->patch->count; i++) {
        const struct overwrite *overwrite = &comparison->patch->overwrites[i];
        if (!is_allowed(comparison, overwrite->offset, overwrite->bytes.size)
            || hits_a_bystander(comparison, overwrite->offset, overwrite->bytes.size))
            return error_set(err, "an overwrite reaches its code or data");
    }
    return true;
}

bool layout_verify(struct image *old, struct image *new, const struct patch *patch,
                   struct error *err)
{
    struct comparison comparison = {.old = old, .new = new, .patch = patch};
    return check_sections(&comparison, err) && check_loads(&comparison, err)
        && check_other_segments(&comparison, err) && check_dynamic(&comparison, err)
        && check_overwrites(&comparison, err);
}
