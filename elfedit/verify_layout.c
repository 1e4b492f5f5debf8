#include "elfedit/verify_layout.h"

#include "elfedit/appended.h"
#include "elfedit/symbol_table.h"
#include "elfedit/versions.h"

enum { CHUNK = 64 * 1024 };

struct range {
    uint64_t offset, size;
};

struct ranges {
    LIST_OF(struct range);
};

struct comparison {
    struct image *old, *new;
    const struct object_edit *edit;
    const struct patch *patch;
    struct sections old_sections, new_sections;
    struct ranges writable; /* the bytes that an overwrite may touch */
    struct ranges edited;   /* old bytes that a copy need not repeat: their meaning is compared */
    const GElf_Phdr *load_before, *load_after; /* of the segment that moved, if one did */
};

/* The end of a range that holds `offset`, or `offset` if none does. */
static uint64_t reach_from(const struct ranges *ranges, uint64_t offset)
{
    LIST_EACH (range, ranges)
        if (ranges_overlap(offset, 1, range->offset, range->size))
            return range->offset + range->size;
    return offset;
}

static void excuse(struct comparison *comparison, uint64_t offset, uint64_t size)
{
    LIST_PUSH(&comparison->new->arena, &comparison->edited, (struct range){offset, size});
}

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
        if (memcmp(before.data, after.data, step) == 0)
            continue;
        for (uint64_t i = 0, at = old_offset + done; i < step; i++, at++)
            if (before.data[i] != after.data[i] && reach_from(&comparison->edited, at) == at)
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

/* Whether the old segment had nothing but `.dynstr` and `.dynamic`, and these have left it. */
static bool load_was_emptied(const struct comparison *comparison, const GElf_Phdr *load)
{
    for (size_t i = 0; i < comparison->old_sections.count; i++) {
        const GElf_Shdr *before = &comparison->old_sections.items[i];
        const GElf_Shdr *after = &comparison->new_sections.items[i];
        if (before->sh_flags & SHF_ALLOC
            && ranges_overlap(before->sh_addr, before->sh_size, load->p_vaddr, load->p_memsz)
            && ((before->sh_type != SHT_STRTAB && before->sh_type != SHT_DYNAMIC)
                || after->sh_offset == before->sh_offset))
            return false;
    }
    return comparison->old_sections.count > 0;
}

static bool holds_zeros(struct image *image, uint64_t offset, uint64_t size)
{
    struct error ignored;
    for (uint64_t done = 0; done < size; done += CHUNK) {
        struct slice bytes;
        if (!image_view(image, offset + done, (size_t)MIN_OF(size - done, (uint64_t)CHUNK), &bytes,
                        &ignored)
            || bytes.data[0] || memcmp(bytes.data, bytes.data + 1, bytes.size - 1) != 0)
            return false;
    }
    return true;
}

static bool is_a_whole_copy(struct comparison *comparison, const GElf_Phdr *before,
                            const GElf_Phdr *after)
{
    const struct image *old = comparison->old;
    struct error ignored;
    GElf_Phdr wanted = *before;
    wanted.p_offset = after->p_offset;
    wanted.p_filesz = wanted.p_memsz = MAX_OF(after->p_filesz, before->p_memsz);
    uint64_t alignment = MAX_OF(before->p_align, machine_page_size(old->header.e_machine));
    if (memcmp(&wanted, after, sizeof wanted) != 0 || (after->p_vaddr - after->p_offset) % alignment
        || before->p_filesz > before->p_memsz || after->p_offset < old->source->size)
        return false;
    size_t entries = MAX_OF(old->dynamic.count, comparison->new->dynamic.count);
    if (comparison->new->dynamic_offset - after->p_offset == old->dynamic_offset - before->p_offset)
        excuse(comparison, old->dynamic_offset, entries * codec_size(old->codec, ELF_T_DYN));
    excuse(comparison, old->strings_offset, old->strings_size);
    return check_bytes(comparison, before->p_offset, after->p_offset, before->p_filesz, &ignored)
        && holds_zeros(comparison->new, after->p_offset + before->p_filesz,
                       before->p_memsz - before->p_filesz);
}

/* The highest segment may have come from elsewhere in the file, if it gives the same bytes at the
 * same addresses. If it does not, check_loads will miss the original. */
static void find_moved_load(struct comparison *comparison)
{
    const GElf_Phdr *after = segments_find(&comparison->new->segments, PT_LOAD);
    const GElf_Phdr *before = NULL;
    LIST_EACH (load, &comparison->old->segments)
        if (load->p_type == PT_LOAD && load->p_vaddr == after->p_vaddr)
            before = load;
    size_t excused = comparison->edited.count;
    if (before && is_a_whole_copy(comparison, before, after)) {
        comparison->load_before = before;
        comparison->load_after = after;
    } else {
        comparison->edited.count = excused;
    }
}

/* Whether something at `address` went from one offset to the other with the moved segment. */
static bool moved_with_load(const struct comparison *comparison, uint64_t address, uint64_t from,
                            uint64_t to)
{
    const GElf_Phdr *before = comparison->load_before;
    const GElf_Phdr *after = comparison->load_after;
    return before && address - before->p_vaddr <= before->p_memsz
        && (to - from == after->p_offset - before->p_offset
            || to - after->p_offset == address - after->p_vaddr);
}

static bool load_is_kept(struct comparison *comparison, const GElf_Phdr *before)
{
    const GElf_Phdr *after = find_load(comparison->new, before->p_vaddr, before->p_offset);
    if (!after)
        return load_was_emptied(comparison, before);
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
        if (load->p_type == PT_LOAD && load != comparison->load_before
            && !load_is_kept(comparison, load))
            return error_set(err, "a segment was lost or changed");
    uint64_t page = machine_page_size(comparison->new->header.e_machine);
    uint64_t highest = 0;
    LIST_EACH (load, &comparison->new->segments) {
        if (load->p_type != PT_LOAD)
            continue;
        if (load != comparison->load_after
            && !find_load(comparison->old, load->p_vaddr, load->p_offset)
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
    if (moved_with_load(comparison, before->p_vaddr, before->p_offset, after->p_offset))
        wanted.p_offset = after->p_offset;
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

/* Whether the edit may change or remove the entry. Its meaning is then compared instead. */
static bool entry_is_edited(const struct comparison *comparison, int64_t tag)
{
    const struct object_edit *edit = comparison->edit;
    bool retired = (tag == DT_VERNEED || tag == DT_VERSYM)
                && !dynamic_find(&comparison->new->dynamic, tag)
                && !dynamic_find(&comparison->new->dynamic, DT_VERNEED);
    return tag_is_path(tag) || (edit->soname && tag == DT_SONAME)
        || (edit->needed_change_count
            && (tag_names_a_library(tag) || tag == DT_VERNEEDNUM || retired));
}

static const GElf_Dyn *next_entry(const struct comparison *comparison,
                                  const struct dynamic_entries *dynamic, size_t *index)
{
    while (*index < dynamic->count && entry_is_edited(comparison, dynamic->items[*index].d_tag))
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
        const GElf_Dyn *before = next_entry(comparison, &comparison->old->dynamic, &old_index);
        const GElf_Dyn *after = next_entry(comparison, &new->dynamic, &new_index);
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

static bool is_an_edited_version_table(const struct comparison *comparison,
                                       const GElf_Shdr *section)
{
    return comparison->edit->needed_change_count
        && (section->sh_type == SHT_GNU_verneed || section->sh_type == SHT_GNU_versym);
}

/* The old header, with what may change in a section that is not itself moved. */
static GElf_Shdr expect_section(const struct comparison *comparison, const GElf_Shdr *before,
                                const GElf_Shdr *after)
{
    const struct dynamic_entries *dynamic = &comparison->new->dynamic;
    GElf_Shdr wanted = *before;
    if (before->sh_flags & SHF_ALLOC
        && moved_with_load(comparison, before->sh_addr, before->sh_offset, after->sh_offset))
        wanted.sh_offset = after->sh_offset;
    if (!is_an_edited_version_table(comparison, before))
        return wanted;
    bool needs = before->sh_type == SHT_GNU_verneed;
    if (after->sh_type == SHT_PROGBITS && !dynamic_find(dynamic, needs ? DT_VERNEED : DT_VERSYM)) {
        wanted.sh_type = SHT_PROGBITS;
        wanted.sh_name = after->sh_name;
        wanted.sh_link = wanted.sh_info = 0;
    } else if (needs && after->sh_info == dynamic_value(dynamic, DT_VERNEEDNUM)) {
        wanted.sh_info = after->sh_info;
    }
    return wanted;
}

static bool check_section(struct comparison *comparison, size_t index, struct error *err)
{
    const struct image *new = comparison->new;
    const GElf_Shdr *before = &comparison->old_sections.items[index];
    const GElf_Shdr *after = &comparison->new_sections.items[index];
    bool symbols = before->sh_type == SHT_SYMTAB || before->sh_type == SHT_DYNSYM;
    GElf_Shdr wanted = expect_section(comparison, before, after);
    if (memcmp(&wanted, after, sizeof wanted) == 0)
        return !symbols || check_overwritten_symbols(comparison, index, err);

    bool strings = before->sh_type == SHT_STRTAB && after->sh_offset == new->strings_offset
                && after->sh_size == new->strings_size;
    bool dynamic = before->sh_type == SHT_DYNAMIC && after->sh_offset == new->dynamic_offset;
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
        return comparison->new->header.e_shoff == comparison->old->header.e_shoff
            || error_set(err, "its section headers moved");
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
        uint64_t reached = reach_from(&comparison->writable, offset);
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
            && !is_an_edited_version_table(comparison, section)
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

/* The version numbers, and the records that name each needed library. */
static bool allow_version_needs(struct comparison *comparison, struct error *err)
{
    struct image *old = comparison->old;
    struct error ignored;
    struct versions versions = {0};
    struct symbol_table symbols;
    uint64_t numbers;
    if (!versions_read(old, &versions, err) || !symbol_table_locate(old, &symbols, err))
        return false;
    if (image_locate_table(old, DT_VERSYM, &numbers, &ignored))
        excuse(comparison, numbers, symbols.count * sizeof(GElf_Versym));
    uint64_t latest = 0;
    LIST_EACH (version, &versions)
        if (version->role == VERSION_NEEDED && version->need_offset != latest) {
            latest = version->need_offset;
            excuse(comparison, latest, sizeof(GElf_Verneed));
        }
    LIST_EACH (range, &comparison->edited)
        allow(comparison, range->offset, range->size);
    return true;
}

static bool check_appended_data(struct comparison *comparison, struct error *err)
{
    struct appended data;
    if (!appended_find(comparison->old, &comparison->old_sections, &data, err))
        return false;
    for (size_t i = 0; i < comparison->patch->count; i++) {
        const struct overwrite *overwrite = &comparison->patch->overwrites[i];
        if (ranges_overlap(overwrite->offset, overwrite->bytes.size, data.offset, data.size))
            return error_set(err, "an overwrite reaches its appended data");
    }
    return comparison->patch->tail.size == 0
        || check_bytes(comparison, data.offset, comparison->new->source->size - data.size,
                       data.size, err)
        || error_set(err, "it no longer ends with its appended data");
}

bool layout_verify(struct image *old, struct image *new, const struct object_edit *edit,
                   const struct patch *patch, struct error *err)
{
    struct comparison comparison = {.old = old, .new = new, .edit = edit, .patch = patch};
    if (edit->needed_change_count && !allow_version_needs(&comparison, err))
        return false;
    find_moved_load(&comparison);
    return check_sections(&comparison, err) && check_loads(&comparison, err)
        && check_other_segments(&comparison, err) && check_dynamic(&comparison, err)
        && check_overwrites(&comparison, err) && check_appended_data(&comparison, err);
}
