/* The notes in a PT_NOTE segment. */
#ifndef WHEELFIX_ELFEDIT_NOTES_H
#define WHEELFIX_ELFEDIT_NOTES_H

#include "elfedit/image.h"

enum { NOTE_GNU_PROPERTIES = 5, NOTE_FDO_DLOPEN = 0x407c0c0a };

struct note {
    uint32_t type;
    char owner[4];         /* zeroed unless the name has three letters, as "GNU" and "FDO" have */
    uint64_t offset, size; /* of its contents, in the file */
};

/* Reads the note at `*position`, which starts as 0, and steps past it. False at the end, and at
 * damage, which loaders ignore too. */
bool notes_next(struct image *image, const GElf_Phdr *segment, uint64_t *position,
                struct note *note);

static inline bool note_is(const struct note *note, const char owner[4], uint32_t type)
{
    return note->type == type && memcmp(note->owner, owner, sizeof note->owner) == 0;
}

#endif
