/* The owner, mode and extended attributes of what is written in place.
 *
 * Only a privileged process can give a file away. Any other keeps the group where it may, and
 * becomes the owner, as with an editor that saves by renaming. */
#ifndef WHEELFIX_APPLY_ATTRIBUTES_H
#define WHEELFIX_APPLY_ATTRIBUTES_H

#include <sys/stat.h>

#include "patcher/base/error.h"

/* Gives `to` the mode and extended attributes of `from`, and the owner in `owner`. Call it after
 * the last write, which would clear set-id bits and capabilities. */
bool attributes_copy(int from, int to, const struct stat *owner, struct error *err);

/* Gives something new `mode`, whatever the umask, and the owner of `folder`. So a repair under
 * sudo leaves nothing that the environment's owner cannot remove. */
bool attributes_inherit(int to, const struct stat *folder, mode_t mode, struct error *err);

#endif
