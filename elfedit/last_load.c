#include "elfedit/last_load.h"

#include "elfedit/tail.h"

/* Of the copy with its zeros and its padding. */
enum { GROWTH_LIMIT = 64 << 20 };

/* Its end counts as inside, since an empty section may lie there. */
static bool load_spans(const GElf_Phdr *load, uint64_t address)
{
    return address >= load->p_vaddr && address - load->p_vaddr <= load->p_memsz;
}

static bool load_may_move(const struct draft *draft, const GElf_Phdr *load, bool writable)
{
    const GElf_Ehdr *header = &draft->header;
    return draft->sections.count && tail_may_continue(draft, load, writable) && load->p_offset > 0
        && load->p_filesz <= load->p_memsz && load->p_memsz <= GROWTH_LIMIT
        && (load->p_align & (load->p_align - 1)) == 0
        && !ranges_overlap(load->p_offset, load->p_filesz, header->e_phoff, header->e_phentsize);
}

static void shift_contents(struct draft *draft, const GElf_Phdr *load, uint64_t shift)
{
    LIST_EACH (segment, &draft->segments)
        if (segment->p_type != PT_LOAD && segment->p_memsz && load_spans(load, segment->p_vaddr))
            segment->p_offset += shift;
    LIST_EACH (section, &draft->sections) {
        if (!(section->sh_flags & SHF_ALLOC) || !load_spans(load, section->sh_addr))
            continue;
        /* `.bss` has bytes now, so its offset must be the one that its address implies. */
        if (section->sh_type == SHT_NOBITS && !(section->sh_flags & SHF_TLS))
            section->sh_offset = load->p_offset + (section->sh_addr - load->p_vaddr);
        section->sh_offset += shift;
    }
    if (ranges_overlap(load->p_offset, load->p_filesz, draft->dynamic_offset, 1))
        draft->dynamic_offset += shift;
    if (ranges_overlap(load->p_offset, load->p_filesz, draft->strings_offset, 1))
        draft->strings_offset += shift;
}

bool last_load_move(struct draft *draft, bool writable)
{
    GElf_Phdr *load = segments_find(&draft->segments, PT_LOAD);
    if (!load_may_move(draft, load, writable))
        return false;
    uint64_t alignment = MAX_OF(load->p_align, machine_page_size(draft->header.e_machine));
    uint64_t padding = (load->p_vaddr - draft->size) % alignment;
    if (padding > GROWTH_LIMIT - load->p_memsz)
        return false;
    draft->moved_load = (struct copy){load->p_offset, draft->size + padding, load->p_filesz};
    shift_contents(draft, load, draft->moved_load.to - load->p_offset);
    load->p_offset = draft->moved_load.to;
    load->p_filesz = load->p_memsz;
    draft->size = load->p_offset + load->p_filesz;
    return true;
}
