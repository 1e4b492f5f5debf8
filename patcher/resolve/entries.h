/* Writing search-path entries: the way from a file to a folder, and its twins. A twin is the same
 * entry for the split layout, in which purelib is PREFIX/lib/pythonX.Y/site-packages and platlib is
 * the same under lib64. */
#ifndef WHEELFIX_RESOLVE_ENTRIES_H
#define WHEELFIX_RESOLVE_ENTRIES_H

#include "patcher/resolve/model.h"

/* The $ORIGIN-relative entry that leads from the folder `from` to `to`. NULL if the way has a `:`
 * or a `$`, which no search path can hold. */
const char *entry_between(const struct world *world, const char *from, const char *to);

/* The entries of one search path, to ask whether it has one in any spelling. */
struct entry_set {
    const struct world *world;
    struct arena *arena;
    struct map spellings;
};

struct entry_set entry_set_of(const struct model *model, const struct file *file,
                              struct arena *arena);

/* Returns whether it was new. */
bool entry_set_add(struct entry_set *set, const char *entry);

/* Whether it leads to a top-level folder of site-packages that the world's wheel has no part in. */
bool entry_leaves_wheel(struct model *model, const struct file *file, const char *entry);

/* The twins of one of the file's entries. Empty in the installed world, and for an entry that is a
 * twin. With `assume_either`, the folder may be in purelib or platlib whatever the world knows. */
struct strings entry_twins(struct model *model, const struct file *file, const char *entry,
                           bool assume_either);

#endif
