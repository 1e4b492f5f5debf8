/* A folder that is repaired in place: its journal on disk, and how far a change may reach. */
#ifndef WHEELFIX_APPLY_JOURNALLED_FOLDER_H
#define WHEELFIX_APPLY_JOURNALLED_FOLDER_H

#include "patcher/apply/journal.h"

/* Zero it before opening. Every string that these functions return lives in `arena`. */
struct journalled_folder {
    const char *root;  /* with links resolved */
    const char *reach; /* the prefix if `root` is a prefix's site folder, or else `root` */
    const char *journal_folder, *journal_path;
    struct journal journal;
    struct arena arena;
};

/* Reads the journal, which is empty if there is none. Writes nothing. */
bool journalled_folder_open(struct journalled_folder *folder, const char *root, struct error *err);

void journalled_folder_release(struct journalled_folder *folder);

/* An absolute path as the journal spells it, and the other way round. The way back takes an
 * absolute path too, and resolves the links in all but the last part, as far as those parts exist.
 */
const char *journalled_folder_relative(struct journalled_folder *folder, const char *path);
const char *journalled_folder_absolute(struct journalled_folder *folder, const char *relative);

/* Whether wheelfix may change `path`: what lies in `reach`, and the RECORDs of the site folder
 * around a package folder. A journal is not trusted to name anything else. */
bool journalled_folder_reaches(const struct journalled_folder *folder, const char *path);

/* Fails if files cannot be created beside `path`, or where its missing folders would be. */
bool journalled_folder_check_writable(struct journalled_folder *folder, const char *path,
                                      struct error *err);

/* Creates one folder durably, with the owner of its parent. Without `mode` it gets the parent's.
 * With `mode` it may exist already. */
bool journalled_folder_create(struct journalled_folder *folder, const char *path,
                              const mode_t *mode, struct error *err);

/* Removes a folder unless it is gone, or something has put files in it. Does not flush. */
bool journalled_folder_remove_empty(const char *path, struct error *err);

/* Removes the temporary files that a killed run left in the folder `path`. */
bool journalled_folder_sweep(struct journalled_folder *folder, const char *path, struct error *err);

/* Replaces the journal on disk, whole and durably. An empty one is removed, with its folder. */
bool journalled_folder_save(struct journalled_folder *folder, struct error *err);

#endif
