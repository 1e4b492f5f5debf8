/* The repair of one package folder, or of one file, keeps its journal in that folder. */
#ifndef WHEELFIX_APPLY_INNER_JOURNALS_H
#define WHEELFIX_APPLY_INNER_JOURNALS_H

#include "patcher/world/target.h"

/* The folders whose journals an undo of the target takes back, the most recently repaired first:
 * its own, and for a folder of site-packages those below it. Links are not followed. */
struct strings journalled_folders_of(const struct target *target, struct arena *arena);

#endif
