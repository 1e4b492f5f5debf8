/* Deciding what moves, and where the program header table finds room. */
#include "elfedit/draft.h"

#include "elfedit/last_load.h"
#include "elfedit/notes.h"
#include "elfedit/tail.h"

static bool strings_grow(const struct draft *draft)
{
    return draft->strings_size > draft->old->strings_size;
}

static bool tail_is_needed(const struct draft *draft, const struct tail *tail)
{
    return strings_grow(draft) || tail->takes_headers || tail->tables.count || tail->takes_dynamic
        || tail->takes_strings;
}

static size_t headers_wanted(const struct draft *draft, const struct tail *tail)
{
    return draft->segments.count + (tail_is_needed(draft, tail) && !tail->extends);
}

static bool headers_fit(const struct draft *draft, const struct tail *tail)
{
    return headers_wanted(draft, tail) <= draft->old->header.e_phnum;
}

static void remove_segment(struct segments *segments, size_t index)
{
    segments->count--;
    memmove(segments->items + index, segments->items + index + 1,
            (segments->count - index) * sizeof *segments->items);
}

static bool load_holds(const GElf_Phdr *load, uint64_t address, uint64_t size)
{
    return ranges_overlap(load->p_vaddr, load->p_memsz, address, size);
}

static bool dynamic_is_writable(const struct image *old)
{
    const GElf_Phdr *dynamic = segments_find(&old->segments, PT_DYNAMIC);
    LIST_EACH (load, &old->segments)
        if (load->p_type == PT_LOAD && load->p_flags & PF_W
            && load_holds(load, dynamic->p_vaddr, 1))
            return true;
    return dynamic->p_flags & PF_W;
}

static bool load_is_emptied(const struct draft *draft, const struct tail *tail,
                            const GElf_Phdr *load)
{
    const GElf_Ehdr *header = &draft->header;
    if (load->p_offset == 0
        || ranges_overlap(load->p_offset, load->p_filesz, header->e_phoff, header->e_phentsize))
        return false;
    LIST_EACH (segment, &draft->segments)
        if (segment != load && load_holds(load, segment->p_vaddr, segment->p_memsz)
            && !(segment->p_type == PT_DYNAMIC && tail->takes_dynamic))
            return false;
    bool loses_one = false;
    LIST_EACH (section, &draft->sections) {
        if (!(section->sh_flags & SHF_ALLOC)
            || !load_holds(load, section->sh_addr, section->sh_size))
            continue;
        if (!(section == draft->strings_section && tail->takes_strings)
            && !(section == draft->dynamic_section && tail->takes_dynamic))
            return false;
        loses_one = true;
    }
    return loses_one;
}

/* strip mangles a PT_LOAD that has no sections, so one that this edit empties gives up its
 * header. So does PT_NULL. */
static void drop_unused_headers(struct draft *draft, const struct tail *tail)
{
    struct segments *segments = &draft->segments;
    size_t loads = 0;
    LIST_EACH (segment, segments)
        loads += segment->p_type == PT_LOAD;
    for (size_t i = segments->count; i-- > 0;) {
        const GElf_Phdr *segment = &segments->items[i];
        bool stays = loads == 1 || (tail->extends && segment == segments_find(segments, PT_LOAD));
        bool emptied =
            segment->p_type == PT_LOAD && !stays && load_is_emptied(draft, tail, segment);
        loads -= emptied;
        if (emptied || (segment->p_type == PT_NULL && !headers_fit(draft, tail)))
            remove_segment(segments, i);
    }
}

static bool grow_headers_in_place(struct draft *draft, struct tail *tail)
{
    struct header_room room;
    if (!header_room_plan(draft, headers_wanted(draft, tail), &room))
        return false;
    /* A displaced table may be the first thing to need a tail, and so one more header. */
    if (room.displaced.count
        && !header_room_plan(draft, draft->segments.count + !tail->extends, &room))
        return false;
    header_room_slide(draft, &room);
    LIST_EACH (table, &room.displaced) {
        if ((*table)->sh_type != SHT_STRTAB)
            LIST_PUSH(&draft->old->arena, &tail->tables, *table);
        if ((*table)->sh_type == SHT_STRTAB || strings_grow(draft))
            tail->takes_strings = true;
    }
    return true;
}

/* Only without section headers: strip would drop bytes that no section claims. */
static bool put_headers_over_old_strings(struct draft *draft, struct tail *tail)
{
    const struct image *old = draft->old;
    const GElf_Phdr *first = draft->segments.items;
    while (first->p_type != PT_LOAD)
        first++;
    uint64_t offset = align_up(old->strings_offset, 8);
    uint64_t size = (draft->segments.count + !tail->extends) * draft->header.e_phentsize;
    if (draft->sections.count || offset < first->p_offset
        || !range_fits(offset - first->p_offset, size, first->p_filesz)
        || !range_fits(offset - old->strings_offset, size, old->strings_size))
        return false;
    tail->takes_strings = true;
    draft->header.e_phoff = offset;
    GElf_Phdr *table = segments_find(&draft->segments, PT_PHDR);
    if (table) {
        table->p_offset = offset;
        table->p_vaddr = table->p_paddr = first->p_vaddr + (offset - first->p_offset);
    }
    return true;
}

static bool note_is_dispensable(const struct draft *draft, const GElf_Phdr *segment)
{
    if (segment->p_type != PT_NOTE || segment->p_filesz > DRAFT_OVERWRITE_LIMIT)
        return false;
    struct note note;
    for (uint64_t position = 0; notes_next(draft->old, segment, &position, &note);)
        if (note_is(&note, "GNU", NT_GNU_BUILD_ID) || note_is(&note, "FDO", NOTE_FDO_DLOPEN))
            return false;
    return true;
}

static bool give_up_note_headers(struct draft *draft, const struct tail *tail)
{
    struct segments *segments = &draft->segments;
    size_t dispensable = 0;
    LIST_EACH (segment, segments)
        dispensable += note_is_dispensable(draft, segment);
    if (headers_wanted(draft, tail) - dispensable > draft->old->header.e_phnum)
        return false;
    for (size_t i = 0; i < segments->count && !headers_fit(draft, tail);) {
        if (note_is_dispensable(draft, &segments->items[i]))
            remove_segment(segments, i);
        else
            i++;
    }
    return headers_fit(draft, tail);
}

/* The tail then needs no header, which helps only if no other is wanted. */
static bool continue_last_load(struct draft *draft, struct tail *tail)
{
    struct header_room room;
    if (draft->segments.count > draft->old->header.e_phnum
        || header_room_plan(draft, headers_wanted(draft, tail), &room) || !room.blocked_by_code
        || !last_load_move(draft, tail->writable))
        return false;
    tail->extends = true;
    return true;
}

static void put_headers_in_tail(struct draft *draft, struct tail *tail)
{
    tail->extends = false;
    tail->takes_headers = true;
    tail->takes_strings = strings_grow(draft);
    drop_unused_headers(draft, tail);
    draft->fragile = true;
}

static void describe_headers(struct draft *draft)
{
    if (draft->header.e_phnum == draft->segments.count
        && draft->header.e_phoff == draft->old->header.e_phoff)
        return;
    draft->header.e_phnum = (uint16_t)draft->segments.count;
    GElf_Phdr *table = segments_find(&draft->segments, PT_PHDR);
    if (table)
        table->p_filesz = table->p_memsz = draft->segments.count * draft->header.e_phentsize;
}

bool draft_lay_out(struct draft *draft, struct error *err)
{
    struct tail tail = {.takes_dynamic = draft->dynamic.count >= draft->dynamic_slots};
    if (!tail_is_needed(draft, &tail) && headers_fit(draft, &tail))
        return true;

    tail.writable = tail.takes_dynamic && dynamic_is_writable(draft->old);
    tail.extends = tail_can_extend(draft, tail.writable);
    tail.takes_strings = strings_grow(draft)
                      && !(tail.extends && !tail.takes_dynamic && tail_ends_with_strings(draft));
    drop_unused_headers(draft, &tail);
    if (!headers_fit(draft, &tail) && !grow_headers_in_place(draft, &tail)
        && !put_headers_over_old_strings(draft, &tail) && !give_up_note_headers(draft, &tail)
        && !continue_last_load(draft, &tail))
        put_headers_in_tail(draft, &tail);
    if (tail_is_needed(draft, &tail) && !tail_place(draft, &tail, err))
        return false;
    describe_headers(draft);
    return true;
}
