#include "elfedit/tail.h"

#include "elfedit/symbol_table.h"

enum {
    SMALLEST_GAP = 64 * 1024,
    LARGEST_GAP = 16 << 20,
    LARGEST_PADDING = 32 << 20,
    LARGEST_TABLE_ALIGNMENT = 64,
    SPARE_DYNAMIC_SLOTS = 4,
    /* patchelf rounds its segments up, and some releases end the file with one more byte. */
    SLACK = 16,
};

/* Far from any overflow, and above every real address. */
static const uint64_t wide_limit = UINT64_C(1) << 62;

static uint64_t file_end_of(const GElf_Phdr *segment)
{
    return segment->p_offset + segment->p_filesz;
}

static uint64_t highest_address(const struct segments *segments)
{
    uint64_t highest = 0;
    LIST_EACH (segment, segments)
        if (segment->p_type == PT_LOAD)
            highest =
                MAX_OF(highest, segment->p_vaddr + MAX_OF(segment->p_memsz, segment->p_filesz));
    return highest;
}

/* `.shstrtab`, if it is small enough to follow the tail around. patchelf aborts on a program
 * whose last section is mapped. */
static GElf_Shdr *section_names(const struct draft *draft)
{
    GElf_Shdr *names = draft->sections.names ? &draft->sections.items[draft->sections.names] : NULL;
    return names && names->sh_type == SHT_STRTAB && !(names->sh_flags & SHF_ALLOC)
                && names->sh_size <= DRAFT_OVERWRITE_LIMIT
             ? names
             : NULL;
}

/* The end of the last thing that a header describes, leaving out the section `except`. With
 * `loads`, a PT_LOAD's whole extent counts; without, only what is known to lie in it. */
static uint64_t described_end(const struct draft *draft, const GElf_Shdr *except, bool loads)
{
    const GElf_Ehdr *header = &draft->old->header;
    uint64_t end = header->e_phoff + (uint64_t)header->e_phnum * header->e_phentsize;
    if (draft->sections.count)
        end = MAX_OF(end, header->e_shoff + draft->sections.count * header->e_shentsize);
    LIST_EACH (section, &draft->sections)
        if (section != except && section_has_bytes(section))
            end = MAX_OF(end, section->sh_offset + section->sh_size);
    LIST_EACH (segment, &draft->old->segments)
        if (segment->p_filesz && (loads || segment->p_type != PT_LOAD))
            end = MAX_OF(end, file_end_of(segment));
    return end;
}

bool tail_may_continue(const struct draft *draft, const GElf_Phdr *load, bool writable)
{
    return load->p_filesz && load->p_flags & PF_R && !(load->p_flags & PF_X)
        && (!writable || load->p_flags & PF_W)
        && load->p_vaddr + load->p_memsz == highest_address(&draft->segments);
}

bool tail_can_extend(const struct draft *draft, bool writable)
{
    const GElf_Phdr *load = segments_find(&draft->segments, PT_LOAD);
    if (draft->appended.size || load->p_filesz != load->p_memsz
        || !tail_may_continue(draft, load, writable))
        return false;
    const GElf_Shdr *names = section_names(draft);
    uint64_t end = file_end_of(load);
    if (described_end(draft, names, true) != end)
        return false;
    uint64_t allowed = draft->sections.count ? SLACK : 0;
    if (names && names->sh_offset >= end)
        allowed += names->sh_size;
    return draft->old->source->size - end <= allowed;
}

bool tail_ends_with_strings(const struct draft *draft)
{
    const struct image *old = draft->old;
    const GElf_Phdr *load = segments_find(&draft->segments, PT_LOAD);
    uint64_t end = old->strings_offset + old->strings_size;
    uint64_t address = dynamic_find(&old->dynamic, DT_STRTAB)->d_un.d_ptr;
    if (address < load->p_vaddr || end > file_end_of(load))
        return false;
    if (draft->sections.count == 0)
        return end == file_end_of(load);
    return file_end_of(load) - end < SLACK
        && described_end(draft, section_names(draft), false) <= end;
}

static uint64_t load_alignment(const struct draft *draft)
{
    uint64_t alignment = machine_page_size(draft->header.e_machine);
    LIST_EACH (segment, &draft->old->segments)
        if (segment->p_type == PT_LOAD && (segment->p_align & (segment->p_align - 1)) == 0)
            alignment = MAX_OF(alignment, segment->p_align);
    return alignment;
}

static uint64_t table_alignment(const GElf_Shdr *section)
{
    uint64_t alignment = section->sh_addralign;
    return alignment && alignment <= LARGEST_TABLE_ALIGNMENT && (alignment & (alignment - 1)) == 0
             ? alignment
             : 8;
}

/* Kernels before 5.18 give a program its headers at the first segment's address plus e_phoff, so
 * the file is padded until this segment is as far from its offset as the first is. */
static bool match_first_load(const struct draft *draft, GElf_Phdr *load, struct error *err)
{
    const GElf_Phdr *first = draft->segments.items;
    while (first->p_type != PT_LOAD)
        first++;
    uint64_t distance = first->p_vaddr - first->p_offset;
    uint64_t lowest = align_up(highest_address(&draft->segments), load->p_align);
    load->p_vaddr = MAX_OF(lowest, align_up(load->p_offset + distance, load->p_align));
    load->p_offset = load->p_vaddr - distance;
    if (distance % load->p_align)
        load->p_align = machine_page_size(draft->header.e_machine);
    return (load->p_offset >= draft->size && load->p_offset - draft->size <= LARGEST_PADDING)
        || error_set(err, "there is no room for another program header, and moving the table "
                          "would add over 32 MiB of padding");
}

static void widen_gap(void *context, uint64_t index, const GElf_Sym *symbol)
{
    (void)index;
    uint64_t *gap = context;
    *gap = MAX_OF(*gap, MIN_OF(symbol->st_size, (uint64_t)LARGEST_GAP));
}

/* The unused addresses below the new segment. eu-elflint takes a relocation to be as long as its
 * symbol, and reports a text relocation if that reaches a read-only segment. */
static uint64_t address_gap(struct image *old)
{
    struct error ignored;
    struct symbol_table symbols;
    uint64_t gap = SMALLEST_GAP;
    if (symbol_table_locate(old, &symbols, &ignored))
        (void)symbol_table_scan(old, symbols, widen_gap, &gap, &ignored);
    return gap;
}

static bool start_load(struct draft *draft, const struct tail *tail, GElf_Phdr *load,
                       struct error *err)
{
    uint64_t start = tail->takes_headers ? machine_page_size(draft->header.e_machine) : 8;
    LIST_EACH (table, &tail->tables)
        start = MAX_OF(start, table_alignment(*table));
    *load = (GElf_Phdr){.p_type = PT_LOAD,
                        .p_flags = tail->writable ? PF_R | PF_W : PF_R,
                        .p_offset = align_up(draft->size, start),
                        .p_align = load_alignment(draft)};
    uint64_t highest = highest_address(&draft->segments);
    if (highest >= wide_limit || load->p_align >= wide_limit)
        return error_set(err, "there is no free address above its segments");
    load->p_vaddr =
        align_up(highest + address_gap(draft->old), load->p_align) + load->p_offset % load->p_align;
    if (tail->takes_headers && segments_find(&draft->segments, PT_INTERP)
        && !match_first_load(draft, load, err))
        return false;
    load->p_paddr = load->p_vaddr;
    return true;
}

/* PT_LOAD headers must ascend. */
static GElf_Phdr *insert_load(struct draft *draft, GElf_Phdr load)
{
    struct segments *segments = &draft->segments;
    size_t index = (size_t)(segments_find(segments, PT_LOAD) - segments->items) + 1;
    LIST_PUSH(&draft->old->arena, segments, load);
    memmove(segments->items + index + 1, segments->items + index,
            (segments->count - 1 - index) * sizeof load);
    segments->items[index] = load;
    return &segments->items[index];
}

struct place {
    uint64_t offset, address;
};

static struct place reserve(GElf_Phdr *load, uint64_t size, uint64_t alignment)
{
    uint64_t start = align_up(file_end_of(load), alignment) - load->p_offset;
    load->p_filesz = load->p_memsz = start + size;
    return (struct place){load->p_offset + start, load->p_vaddr + start};
}

static void move_segment(GElf_Phdr *segment, struct place place, uint64_t size)
{
    if (!segment)
        return;
    segment->p_offset = place.offset;
    segment->p_vaddr = segment->p_paddr = place.address;
    segment->p_filesz = segment->p_memsz = size;
}

static void move_section(GElf_Shdr *section, struct place place, uint64_t size)
{
    if (!section)
        return;
    section->sh_offset = place.offset;
    section->sh_addr = place.address;
    section->sh_size = size;
}

static void move_table(struct draft *draft, int64_t tag, struct copy copy, uint64_t address)
{
    LIST_PUSH(&draft->old->arena, &draft->copies, copy);
    LIST_EACH (entry, &draft->dynamic)
        if (entry->d_tag == tag)
            entry->d_un.d_ptr = address;
}

static void take_headers(struct draft *draft, GElf_Phdr *load)
{
    uint64_t size = draft->segments.count * draft->header.e_phentsize;
    struct place place = reserve(load, size, 8);
    draft->header.e_phoff = place.offset;
    move_segment(segments_find(&draft->segments, PT_PHDR), place, size);
}

static void take_table(struct draft *draft, GElf_Phdr *load, GElf_Shdr *table)
{
    struct place place = reserve(load, table->sh_size, table_alignment(table));
    move_table(draft, movable_table_tag(table->sh_type),
               (struct copy){table->sh_offset, place.offset, table->sh_size}, place.address);
    move_section(table, place, table->sh_size);
}

static void take_dynamic(struct draft *draft, GElf_Phdr *load)
{
    draft->dynamic_slots = draft->dynamic.count + 1 + SPARE_DYNAMIC_SLOTS;
    uint64_t size = draft->dynamic_slots * codec_size(draft->old->codec, ELF_T_DYN);
    struct place place = reserve(load, size, 8);
    draft->dynamic_offset = place.offset;
    move_segment(segments_find(&draft->segments, PT_DYNAMIC), place, size);
    move_section(draft->dynamic_section, place, size);
}

static void take_strings(struct draft *draft, GElf_Phdr *load)
{
    const struct image *old = draft->old;
    GElf_Shdr *section = draft->strings_section;
    struct place place = reserve(load, draft->strings_size, section ? table_alignment(section) : 1);
    draft->strings_offset = place.offset;
    move_table(draft, DT_STRTAB,
               (struct copy){old->strings_offset, place.offset, old->strings_size}, place.address);
    move_section(section, place, draft->strings_size);
}

static void grow_strings(struct draft *draft, GElf_Phdr *load)
{
    uint64_t end = draft->strings_offset + draft->strings_size;
    if (end > file_end_of(load))
        reserve(load, end - file_end_of(load), 1);
    if (draft->strings_section)
        draft->strings_section->sh_size = draft->strings_size;
}

static void follow_with_section_names(struct draft *draft, uint64_t end)
{
    GElf_Shdr *names = section_names(draft);
    if (names) {
        LIST_PUSH(&draft->old->arena, &draft->copies,
                  (struct copy){names->sh_offset, end, names->sh_size});
        names->sh_offset = end;
        end += names->sh_size;
    }
    draft->size = MAX_OF(draft->size, end);
}

/* Section headers that came just before the data do so again, and the data then keeps its place
 * within a page, in case its reader maps it. */
static void follow_with_appended_data(struct draft *draft)
{
    const struct appended *appended = &draft->appended;
    uint64_t table_size = draft->sections.count * draft->header.e_shentsize;
    if (appended->size == 0)
        return;
    if (table_size && draft->header.e_shoff + table_size == appended->offset) {
        uint64_t page = machine_page_size(draft->header.e_machine);
        draft->header.e_shoff = draft->size + (draft->header.e_shoff - draft->size) % page;
        draft->size = draft->header.e_shoff + table_size;
    }
    LIST_PUSH(&draft->old->arena, &draft->copies,
              (struct copy){appended->offset, draft->size, appended->size});
    draft->size += appended->size;
}

bool tail_place(struct draft *draft, const struct tail *tail, struct error *err)
{
    GElf_Phdr *load = segments_find(&draft->segments, PT_LOAD);
    if (!tail->extends) {
        GElf_Phdr added;
        if (!start_load(draft, tail, &added, err))
            return false;
        load = insert_load(draft, added);
    }
    if (tail->takes_headers)
        take_headers(draft, load);
    LIST_EACH (table, &tail->tables)
        take_table(draft, load, *table);
    if (tail->takes_dynamic)
        take_dynamic(draft, load);
    if (tail->takes_strings)
        take_strings(draft, load);
    else if (draft->strings_size > draft->old->strings_size)
        grow_strings(draft, load);
    follow_with_section_names(draft, file_end_of(load));
    follow_with_appended_data(draft);

    uint64_t limit = draft->old->codec.wide ? wide_limit : UINT32_MAX;
    return (draft->size <= limit && range_fits(load->p_vaddr, load->p_memsz, limit))
        || error_set(err, "there is no free address above its segments");
}
