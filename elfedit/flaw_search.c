#include "elfedit/flaw_search.h"

/* No kernel has smaller pages, so what is misaligned for these is misaligned everywhere. */
enum { SMALLEST_PAGE = 4096 };

/* Each ABI version stands for a feature of the loader. These are the most that any glibc has. */
static bool abi_version_is_known(const GElf_Ehdr *header)
{
    unsigned version = header->e_ident[EI_ABIVERSION];
    if (header->e_machine == EM_MIPS)
        return version <= 5;
    return version <= (header->e_ident[EI_OSABI] == ELFOSABI_LINUX ? 3 : 0);
}

static enum header_flaw flaw_of_header(const GElf_Ehdr *header)
{
    if (header->e_ident[EI_VERSION] != EV_CURRENT)
        return FLAW_IDENT_VERSION;
    if (!abi_version_is_known(header))
        return FLAW_ABI_VERSION;
    for (size_t i = EI_PAD; i < EI_NIDENT; i++)
        if (header->e_ident[i])
            return FLAW_IDENT_PADDING;
    return header->e_version == EV_CURRENT ? FLAW_NONE : FLAW_FILE_VERSION;
}

static enum header_flaw flaw_of_segments(const struct segments *segments)
{
    const GElf_Phdr *first = NULL;
    const GElf_Phdr *last = NULL;
    LIST_EACH (segment, segments) {
        if (segment->p_type != PT_LOAD)
            continue;
        if ((segment->p_vaddr - segment->p_offset) % SMALLEST_PAGE)
            return FLAW_SEGMENT_ALIGNMENT;
        first = first ? first : segment;
        last = segment;
    }
    /* glibc reserves the addresses from the first segment to the last. */
    return first && last->p_vaddr < first->p_vaddr ? FLAW_SEGMENT_ORDER : FLAW_NONE;
}

static bool entry_size_is(const struct image *image, int64_t table, int64_t size, unsigned words)
{
    const GElf_Dyn *entry = dynamic_find(&image->dynamic, size);
    return !dynamic_find(&image->dynamic, table)
        || (entry && entry->d_un.d_val == words * codec_size(image->codec, ELF_T_ADDR));
}

/* DT_REL is passed over, as the loaders of most machines never look at it. */
static enum header_flaw flaw_of_relocations(const struct image *image)
{
    const GElf_Dyn *kind = dynamic_find(&image->dynamic, DT_PLTREL);
    if (kind && kind->d_un.d_val != DT_RELA && kind->d_un.d_val != DT_REL)
        return FLAW_RELOCATION_KIND;
    return entry_size_is(image, DT_RELA, DT_RELAENT, 3)
                && entry_size_is(image, DT_RELR, DT_RELRENT, 1)
             ? FLAW_NONE
             : FLAW_RELOCATION_SIZE;
}

enum header_flaw header_flaw_find(const struct image *image, const struct versions *versions)
{
    /* The flaws that stop both loaders come first, so that the header's cannot hide them. */
    enum header_flaw flaw = flaw_of_segments(&image->segments);
    if (!flaw)
        flaw = flaw_of_relocations(image);
    if (!flaw)
        flaw = flaw_of_header(&image->header);
    if (!flaw && versions->unknown_format)
        flaw = FLAW_VERSION_NEED_FORMAT;
    return flaw;
}
