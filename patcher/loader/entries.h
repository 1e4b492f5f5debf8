/* Writing search-path entries: the way from a file to a folder, and its twins for the layout in
 * which purelib is PREFIX/lib/pythonX.Y/site-packages and platlib is the same under lib64. */
#ifndef WHEELFIX_LOADER_ENTRIES_H
#define WHEELFIX_LOADER_ENTRIES_H

#include "patcher/loader/loader.h"

/* The $ORIGIN-relative entry that leads from the folder `from` to `to`. NULL if the way has a `:`
 * or a `$`, which no search path can hold. */
const char *entry_between(const struct scene *scene, const char *from, const char *to);

/* Whether the object has this entry, in any spelling. */
bool entry_is_present(struct scene *scene, struct object *object, const char *entry);

/* Whether it leads to a top-level folder of site-packages that the scene's wheel has no part in. */
bool entry_leaves_wheel(const struct scene *scene, const struct object *object, const char *entry);

/* The twins of one of the object's entries that it does not have yet. Empty on the host, and for
 * an entry that is a twin. With `assume_either`, the folder may be in either half whatever the
 * scene knows of it. */
struct strings entry_missing_twins(struct loader *loader, struct object *object, const char *entry,
                                   bool assume_either);

#endif
