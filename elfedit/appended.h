/* Data that follows everything that a file's ELF headers describe: an archive, a script, a
 * signature. The loader ignores it, but the file's own code may look for it. */
#ifndef WHEELFIX_ELFEDIT_APPENDED_H
#define WHEELFIX_ELFEDIT_APPENDED_H

#include "elfedit/image.h"

/* It runs to the end of the file. */
struct appended {
    uint64_t offset, size; /* the size is 0 if there is none, or nothing but zeros */
    uint64_t content;      /* the offset of its first byte that is not zero */
};

/* `sections` is empty if the file's cannot be read. */
bool appended_find(struct image *image, const struct sections *sections, struct appended *appended,
                   struct error *err);

/* Whether the file has any. True for a file that cannot be read. */
bool appended_exists(struct source *source);

/* Fails, and says why, if the data would be spoiled by an edit. One that `grows` the file leaves
 * the data where it is, and ends the file with a second copy. */
bool appended_check(struct image *image, const struct appended *appended, bool grows,
                    struct error *err);

#endif
