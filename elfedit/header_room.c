#include "elfedit/header_room.h"

/* More sections than any linker puts in the way. */
enum { STEP_LIMIT = 64, LARGEST_ALIGNMENT = 4096 };

static bool segment_slides(const GElf_Phdr *segment)
{
    return segment->p_type == PT_NOTE || segment->p_type == PT_INTERP
        || segment->p_type == PT_GNU_PROPERTY;
}

static bool section_slides(const struct draft *draft, const GElf_Shdr *section)
{
    const GElf_Phdr *interpreter = segments_find(&draft->segments, PT_INTERP);
    return section->sh_flags & SHF_ALLOC
        && (section->sh_type == SHT_NOTE
            || (interpreter && section->sh_type == SHT_PROGBITS
                && section->sh_offset == interpreter->p_offset
                && section->sh_size == interpreter->p_filesz));
}

static bool section_may_leave(const struct draft *draft, const GElf_Shdr *section)
{
    const GElf_Dyn *entry = dynamic_find(&draft->dynamic, movable_table_tag(section->sh_type));
    return entry && section->sh_flags & SHF_ALLOC && entry->d_un.d_ptr == section->sh_addr;
}

static GElf_Shdr *first_section_in(const struct draft *draft, uint64_t start, uint64_t end)
{
    GElf_Shdr *first = NULL;
    LIST_EACH (section, &draft->sections)
        if (start < end && section_has_bytes(section)
            && ranges_overlap(section->sh_offset, section->sh_size, start, end - start)
            && (!first || section->sh_offset < first->sh_offset))
            first = section;
    return first;
}

/* Widens `slide` to the segments that it touches, since sections under one program header move
 * together. Returns the alignment to keep, or 0 if the run cannot slide. */
static uint64_t gather_run(const struct draft *draft, struct copy *slide)
{
    uint64_t alignment = 1;
    for (uint64_t size = 0; size != slide->size;) {
        size = slide->size;
        LIST_EACH (segment, &draft->segments) {
            if (!segment_slides(segment)
                || !ranges_overlap(segment->p_offset, segment->p_filesz, slide->from, size))
                continue;
            if (segment->p_offset < slide->from || segment->p_filesz > DRAFT_OVERWRITE_LIMIT)
                return 0;
            slide->size = MAX_OF(slide->size, segment->p_offset - slide->from + segment->p_filesz);
            alignment = MAX_OF(alignment, segment->p_align);
        }
        if (slide->size > DRAFT_OVERWRITE_LIMIT)
            return 0;
    }
    LIST_EACH (section, &draft->sections) {
        if (!section_has_bytes(section)
            || !ranges_overlap(section->sh_offset, section->sh_size, slide->from, slide->size))
            continue;
        if (!section_slides(draft, section)
            || !range_fits(section->sh_offset - slide->from, section->sh_size, slide->size))
            return 0;
        alignment = MAX_OF(alignment, section->sh_addralign);
    }
    return alignment <= LARGEST_ALIGNMENT && (alignment & (alignment - 1)) == 0 ? alignment : 0;
}

static const struct copy *find_slide(const struct copies *slides, uint64_t offset)
{
    LIST_EACH (slide, slides)
        if (offset >= slide->from && offset - slide->from < slide->size)
            return slide;
    return NULL;
}

/* Whether, sections aside, the range is mapped together with the table and used by nothing. */
static bool range_is_free(const struct draft *draft, const struct header_room *room, uint64_t start,
                          uint64_t end)
{
    const GElf_Ehdr *header = &draft->header;
    bool mapped = false;
    LIST_EACH (segment, &draft->segments) {
        if (segment->p_type == PT_LOAD && segment->p_offset <= header->e_phoff
            && range_fits(0, end - segment->p_offset, segment->p_filesz))
            mapped = true;
        else if (segment->p_type != PT_PHDR
                 && ranges_overlap(segment->p_offset, segment->p_filesz, start, end - start)
                 && !(segment_slides(segment) && find_slide(&room->slides, segment->p_offset)))
            return false;
    }
    return mapped
        && !ranges_overlap(header->e_shoff, draft->sections.count * header->e_shentsize, start,
                           end - start);
}

bool header_room_plan(const struct draft *draft, size_t count, struct header_room *room)
{
    const GElf_Ehdr *header = &draft->old->header;
    struct arena *arena = &draft->old->arena;
    uint64_t old_end = header->e_phoff + (uint64_t)header->e_phnum * header->e_phentsize;
    uint64_t wanted_end = header->e_phoff + count * header->e_phentsize;
    uint64_t cleared_end = old_end;
    *room = (struct header_room){0};
    if (draft->sections.count == 0)
        return false;

    for (unsigned step = 0; step < STEP_LIMIT; step++) {
        GElf_Shdr *section = first_section_in(draft, cleared_end, wanted_end);
        if (!section)
            return range_is_free(draft, room, old_end, wanted_end);
        if (section->sh_offset < cleared_end)
            return false;
        if (section_may_leave(draft, section)) {
            LIST_PUSH(arena, &room->displaced, section);
            cleared_end = section->sh_offset + section->sh_size;
            continue;
        }
        struct copy slide = {.from = section->sh_offset, .size = section->sh_size};
        uint64_t alignment = gather_run(draft, &slide);
        if (alignment == 0) {
            room->blocked_by_code = section->sh_flags & SHF_EXECINSTR;
            return false;
        }
        slide.to = slide.from + align_up(wanted_end - slide.from, alignment);
        LIST_PUSH(arena, &room->slides, slide);
        cleared_end = slide.from + slide.size;
        wanted_end = slide.to + slide.size;
    }
    return false;
}

void header_room_slide(struct draft *draft, const struct header_room *room)
{
    LIST_EACH (section, &draft->sections) {
        const struct copy *slide = find_slide(&room->slides, section->sh_offset);
        if (slide && section_has_bytes(section)) {
            section->sh_offset += slide->to - slide->from;
            section->sh_addr += slide->to - slide->from;
        }
    }
    LIST_EACH (segment, &draft->segments) {
        const struct copy *slide = find_slide(&room->slides, segment->p_offset);
        if (slide && segment_slides(segment)) {
            segment->p_offset += slide->to - slide->from;
            segment->p_vaddr += slide->to - slide->from;
            segment->p_paddr += slide->to - slide->from;
        }
    }
    LIST_EACH (slide, &room->slides)
        LIST_PUSH(&draft->old->arena, &draft->copies, *slide);
}
