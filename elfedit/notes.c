#include "elfedit/notes.h"

bool notes_next(struct image *image, const GElf_Phdr *segment, uint64_t *position,
                struct note *note)
{
    struct error ignored;
    GElf_Nhdr header;
    if (!range_fits(segment->p_offset, segment->p_filesz, image->source->size)
        || !range_fits(*position, sizeof header, segment->p_filesz)
        || !image_read(image, ELF_T_NHDR, segment->p_offset + *position, &header, 1, &ignored))
        return false;

    uint64_t alignment = segment->p_align == 8 ? 8 : 4;
    uint64_t name = *position + sizeof header;
    uint64_t contents = align_up(name + header.n_namesz, alignment);
    if (!range_fits(contents, header.n_descsz, segment->p_filesz))
        return false;
    *note = (struct note){
        .type = header.n_type, .offset = segment->p_offset + contents, .size = header.n_descsz};
    if (header.n_namesz == sizeof note->owner) {
        struct slice owner;
        if (!image_view(image, segment->p_offset + name, sizeof note->owner, &owner, &ignored))
            return false;
        memcpy(note->owner, owner.data, owner.size);
    }
    *position = align_up(contents + header.n_descsz, alignment);
    return true;
}
