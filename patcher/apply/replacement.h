/* Replacing an installed file with a revision of itself. The old file is only ever read, so its
 * other hard links, the target of a symbolic link and processes that have it mapped see nothing.
 * Errors name the path. */
#ifndef WHEELFIX_APPLY_REPLACEMENT_H
#define WHEELFIX_APPLY_REPLACEMENT_H

#include <sys/stat.h>

#include "patcher/apply/journal.h"
#include "patcher/base/patch.h"
#include "patcher/base/staged_file.h"
#include "patcher/base/workers.h"

/* `workers` with few enough threads for a low limit on open files: each thread holds two. */
struct workers replacement_workers(const struct workers *workers);

/* The file to be replaced, or the vacant place of a new one, which is not open. Threads may read it
 * side by side. A zeroed struct is safe to close. */
struct original {
    const char *path;
    bool is_open;
    int fd;
    struct stat status; /* of the file that holds the bytes */
    struct stat name;   /* of the path itself, which may be a link; if vacant, of its folder */
    bool has_own_mode;  /* the revision gets `mode` and no extended attributes */
    mode_t mode;
};

/* Whether two results of stat() are of one file, not written to in between. */
bool status_is_unchanged(const struct stat *before, const struct stat *now);

/* Fails unless the file is as it was `seen`. */
bool original_expect(const char *path, const struct stat *seen, struct error *err);

/* Fails if anything has the name. */
bool original_expect_none(const char *path, struct error *err);

/* Fails as original_expect_none does. What is put there gets `mode` and the folder's owner. */
bool original_open_vacant(struct original *original, const char *path, mode_t mode,
                          struct error *err);

/* With `seen`, fails as original_expect does. */
bool original_open(struct original *original, const char *path, const struct stat *seen,
                   struct error *err);

bool original_describe(const struct original *original, struct former_file *former,
                       struct arena *arena, struct error *err);

void original_close(struct original *original);

/* The first `kept` bytes of the original with those overwrites that fall inside them, and then
 * the tail. */
struct revision {
    const struct original *original;
    uint64_t kept;
    const struct patch *patch;
};

/* With `kept` at 0, this patch makes a revision of just `bytes`. It borrows them: do not release
 * it. */
struct patch patch_of_bytes(struct slice bytes);

uint64_t revision_size(const struct revision *revision);
bool revision_digest(const struct revision *revision, struct digest *digest, struct error *err);

/* Writes and flushes the revision beside the original, with the original's attributes. `modified`
 * may be NULL for the present time. Advances `workers` by `kept`. */
bool revision_stage(const struct revision *revision, const struct timespec *modified,
                    const struct workers *workers, struct staged_file *staged, struct error *err);

/* Renames `staged` over the original, unless that has changed since it was opened. */
bool original_replace(const struct original *original, struct staged_file *staged,
                      struct error *err);

/* Removes the original durably, on the same condition. */
bool original_remove(const struct original *original, struct error *err);

/* Whether the link of `former`, put in the original's place, would lead to the revision's bytes. */
bool revision_is_behind_link(const struct revision *revision, const struct former_file *former);

/* As original_replace, with the link of `former`. */
bool original_replace_with_link(const struct original *original, const struct former_file *former,
                                struct error *err);

#endif
