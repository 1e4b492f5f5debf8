/* Placed files, by everything that they are looked up by, so that no question takes a scan. */
#ifndef WHEELFIX_WORLD_FILE_INDEX_H
#define WHEELFIX_WORLD_FILE_INDEX_H

#include "patcher/base/map.h"
#include "patcher/world/file.h"

enum file_key {
    BY_PATH,
    BY_NAME,
    BY_SONAME,
    BY_STEM, /* the name without any hash or version */
    BY_FOLDER,
    BY_MODULE, /* the path of an extension module, without its suffix */
    FILE_KEY_COUNT,
};

/* A zeroed index is empty. Each list keeps the order of adding. */
struct file_index {
    struct map by_key[FILE_KEY_COUNT];
    struct id_map by_owner;    /* by the owner alone, and with the hash of the name */
    struct files owned;        /* all that have an owner */
    struct map unborn_folders; /* that hold files of the index, and are not on the disk */
};

/* A file without an owner is known only by its path. */
void file_index_add(struct file_index *index, const struct file *file, struct arena *arena);

/* These never return NULL. `name` may be NULL for all the owner's files; otherwise the list may
 * also hold a few of other names. */
const struct files *file_index_find(const struct file_index *index, enum file_key key,
                                    const char *text);
const struct files *file_index_owned(const struct file_index *index,
                                     const struct distribution *owner, const char *name);

#endif
