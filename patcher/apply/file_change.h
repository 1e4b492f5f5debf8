/* What is to happen to the files of an installed folder. */
#ifndef WHEELFIX_APPLY_FILE_CHANGE_H
#define WHEELFIX_APPLY_FILE_CHANGE_H

#include <sys/stat.h>

#include "patcher/base/list.h"
#include "patcher/base/patch.h"

/* One of four changes:
 *
 *   an edit         has `patch` and `seen`
 *   a new file      has `content`. It gets mode 0755, and its folder is created if need be
 *   a replacement   has `replaces`, `seen` and `content`. It keeps the old file's mode and owner
 *   a removal       has `removes` and `seen`. The folders that it leaves empty go too
 *
 * The journal keeps a copy of a file that is replaced or removed, so those two are for small files
 * such as an alias. Paths are absolute, with links resolved in every part but the last. A file may
 * lie outside `root`, as a script in the prefix's `bin` does. */
struct file_change {
    const char *path;
    const struct patch *patch;
    bool removes, replaces;
    struct stat seen; /* stat() of the file when the change was planned */
    struct slice content;
    /* The RECORDs that list the file, or are to list a new one. One that is absent is ignored. */
    struct strings records;
};

struct file_changes {
    LIST_OF(struct file_change);
};

#endif
