#include "elfedit/draft.h"

static void *copy_items(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_alloc(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

#define LIST_COPY(arena, to, from)                                                                 \
    (*(to) = *(from), (to)->capacity = (from)->count,                                              \
     (to)->items = copy_items(arena, (from)->items, (from)->count, sizeof *(from)->items))

int64_t movable_table_tag(uint32_t section_type)
{
    /* Relocations are missing on purpose: glibc 2.17 takes their tables to be adjacent. */
    switch (section_type) {
    case SHT_HASH:
        return DT_HASH;
    case SHT_GNU_HASH:
        return DT_GNU_HASH;
    case SHT_DYNSYM:
        return DT_SYMTAB;
    case SHT_STRTAB:
        return DT_STRTAB;
    case SHT_GNU_versym:
        return DT_VERSYM;
    case SHT_GNU_verdef:
        return DT_VERDEF;
    case SHT_GNU_verneed:
        return DT_VERNEED;
    default:
        return DT_NULL;
    }
}

static GElf_Shdr *find_section(const struct sections *sections, uint32_t type, uint64_t address,
                               uint64_t offset)
{
    LIST_EACH (section, sections)
        if (section->sh_type == type && section->sh_flags & SHF_ALLOC && section->sh_addr == address
            && section->sh_offset == offset)
            return section;
    return NULL;
}

static bool sections_fit(const struct sections *sections, uint64_t file_size)
{
    LIST_EACH (section, sections)
        if (section_has_bytes(section)
            && !range_fits(section->sh_offset, section->sh_size, file_size))
            return false;
    return true;
}

/* The loader never reads section headers, so a file with bad ones is still worth editing. */
static void adopt_sections(struct draft *draft)
{
    struct image *old = draft->old;
    LIST_COPY(&old->arena, &draft->sections, &draft->old_sections);
    draft->strings_section =
        find_section(&draft->sections, SHT_STRTAB,
                     dynamic_find(&old->dynamic, DT_STRTAB)->d_un.d_ptr, old->strings_offset);
    draft->dynamic_section =
        find_section(&draft->sections, SHT_DYNAMIC,
                     segments_find(&old->segments, PT_DYNAMIC)->p_vaddr, old->dynamic_offset);
    if (!draft->strings_section || !draft->dynamic_section
        || !sections_fit(&draft->sections, old->source->size)) {
        draft->sections = draft->old_sections = (struct sections){0};
        draft->strings_section = draft->dynamic_section = NULL;
    }
}

static size_t count_dynamic_slots(const struct draft *draft)
{
    const struct image *old = draft->old;
    uint64_t size = MIN_OF(segments_find(&old->segments, PT_DYNAMIC)->p_filesz,
                           old->source->size - old->dynamic_offset);
    if (draft->dynamic_section)
        size = MIN_OF(size, draft->dynamic_section->sh_size);
    uint64_t slots = MIN_OF(size / codec_size(old->codec, ELF_T_DYN), IMAGE_DYNAMIC_LIMIT);
    return MAX_OF((size_t)slots, old->dynamic.count + 1);
}

bool draft_start(struct draft *draft, struct image *old, struct error *err)
{
    struct error ignored;
    *draft = (struct draft){.old = old,
                            .header = old->header,
                            .dynamic_offset = old->dynamic_offset,
                            .strings_size = old->strings_size,
                            .strings_offset = old->strings_offset,
                            .size = old->source->size};
    LIST_COPY(&old->arena, &draft->segments, &old->segments);
    LIST_COPY(&old->arena, &draft->dynamic, &old->dynamic);
    (void)image_read_sections(old, &draft->old_sections, &ignored);
    if (!appended_find(old, &draft->old_sections, &draft->appended, err))
        return false;
    adopt_sections(draft);
    draft->dynamic_slots = count_dynamic_slots(draft);
    return true;
}
