#include "patcher/apply/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "patcher/apply/attributes.h"
#include "patcher/base/file.h"
#include "patcher/base/path.h"

#ifndef FICLONE /* <linux/fs.h> has it only from Linux 4.5 */
#define FICLONE _IOW(0x94, 9, int)
#endif

enum {
    HASH_CHUNK = 256 << 10, /* stays in the processor's cache between the read and the hash */
    WRITE_BACK_CHUNK = 8 << 20,
    MOST_JOBS = 8,
};

struct workers replacement_workers(const struct workers *workers)
{
    struct workers fewer = *workers;
    fewer.jobs = MIN_OF(workers->jobs, (unsigned)MOST_JOBS);
    return fewer;
}

bool status_is_unchanged(const struct stat *before, const struct stat *now)
{
    /* Not the change time, which moves whenever an installer links the file somewhere else. */
    return before->st_dev == now->st_dev && before->st_ino == now->st_ino
        && before->st_size == now->st_size && before->st_mtim.tv_sec == now->st_mtim.tv_sec
        && before->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

static bool refuse_changed(const char *path, struct error *err)
{
    return error_set(err, "%s: changed while wheelfix was running; run it again", path);
}

bool original_expect(const char *path, const struct stat *seen, struct error *err)
{
    struct original original = {0};
    bool ok = original_open(&original, path, seen, err);
    original_close(&original);
    return ok;
}

bool original_expect_none(const char *path, struct error *err)
{
    struct stat status;
    if (lstat(path, &status) == 0)
        return error_set(err, "%s: cannot be added, since the name is taken", path);
    return errno == ENOENT || error_set_errno(err, "%s", path);
}

bool original_open_vacant(struct original *original, const char *path, mode_t mode,
                          struct error *err)
{
    struct arena scratch = {0};
    *original = (struct original){.path = path, .has_own_mode = true, .mode = mode};
    bool ok = original_expect_none(path, err)
           && (stat(path_folder(&scratch, path), &original->name) == 0
               || error_set_errno(err, "%s: cannot open its folder", path));
    arena_release(&scratch);
    return ok;
}

bool original_open(struct original *original, const char *path, const struct stat *seen,
                   struct error *err)
{
    *original = (struct original){.path = path};
    if (lstat(path, &original->name) != 0)
        return error_set_errno(err, "%s", path);
    original->fd = file_open_regular(path, &original->status, err);
    original->is_open = original->fd >= 0;
    return original->is_open
        && (!seen || status_is_unchanged(seen, &original->status) || refuse_changed(path, err));
}

bool original_describe(const struct original *original, struct former_file *former,
                       struct arena *arena, struct error *err)
{
    *former = (struct former_file){.modified = original->status.st_mtim};
    if (!S_ISLNK(original->name.st_mode))
        return true;
    char target[PATH_MAX];
    ssize_t length = readlink(original->path, target, sizeof target);
    if (length < 0)
        return error_set_errno(err, "%s: cannot read the link", original->path);
    former->link = arena_substring(arena, target, (size_t)length);
    former->link_modified = original->name.st_mtim;
    return true;
}

void original_close(struct original *original)
{
    if (original->is_open)
        close(original->fd);
    *original = (struct original){0};
}

struct patch patch_of_bytes(struct slice bytes)
{
    return (struct patch){.tail = {.data = (uint8_t *)bytes.data, .size = bytes.size}};
}

uint64_t revision_size(const struct revision *revision)
{
    return revision->kept + revision->patch->tail.size;
}

bool revision_digest(const struct revision *revision, struct digest *digest, struct error *err)
{
    struct hasher hasher;
    hasher_start(&hasher);
    uint8_t *chunk = memory_resize(NULL, HASH_CHUNK, 1);
    bool ok = true;
    for (uint64_t at = 0; ok && at < revision->kept; at += HASH_CHUNK) {
        size_t length = (size_t)MIN_OF(revision->kept - at, (uint64_t)HASH_CHUNK);
        ok = file_read_at(revision->original->fd, at, chunk, length, err);
        if (ok) {
            patch_apply_to_chunk(revision->patch, at, chunk, length);
            hasher_feed(&hasher, chunk, length);
        }
    }
    free(chunk);
    hasher_feed(&hasher, revision->patch->tail.data, revision->patch->tail.size);
    *digest = hasher_finish(&hasher);
    return ok || error_prefix(err, "%s", revision->original->path);
}

static bool copy_kept(const struct revision *revision, int to, const struct workers *workers,
                      struct error *err)
{
    int from = revision->original->fd;
    if (revision->kept && ioctl(to, FICLONE, from) == 0) {
        workers_advance(workers, revision->kept);
        return ftruncate(to, (off_t)revision->kept) == 0 || error_set_errno(err, "cannot write");
    }
    for (uint64_t at = 0; at < revision->kept; at += WRITE_BACK_CHUNK) {
        uint64_t length = MIN_OF(revision->kept - at, (uint64_t)WRITE_BACK_CHUNK);
        if (!file_copy_range(from, at, to, at, length, err))
            return false;
        /* Sets the disk to work while the rest is copied. The flush reports any fault. */
        if (length == WRITE_BACK_CHUNK)
            sync_file_range(to, (off_t)at, (off_t)length, SYNC_FILE_RANGE_WRITE);
        workers_advance(workers, length);
    }
    return true;
}

static bool write_patch(const struct revision *revision, int to, struct error *err)
{
    const struct patch *patch = revision->patch;
    for (size_t i = 0; i < patch->count && patch->overwrites[i].offset < revision->kept; i++) {
        const struct overwrite *overwrite = &patch->overwrites[i];
        uint64_t length = MIN_OF(overwrite->bytes.size, revision->kept - overwrite->offset);
        if (!file_write_at(to, overwrite->offset, overwrite->bytes.data, (size_t)length, err))
            return false;
    }
    return file_write_at(to, revision->kept, patch->tail.data, patch->tail.size, err);
}

/* A mount that gives all files one owner refuses this, which is no reason to keep a repair. */
static bool set_modified(int fd, const struct timespec *modified, struct error *err)
{
    const struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}, *modified};
    return futimens(fd, times) == 0 || errno == EPERM
        || error_set_errno(err, "cannot set the time");
}

bool revision_stage(const struct revision *revision, const struct timespec *modified,
                    const struct workers *workers, struct staged_file *staged, struct error *err)
{
    const struct original *original = revision->original;
    if (!staged_file_open(staged, original->path, err))
        return false;
    int fd = staged->fd;
    fchmod(fd, S_IRUSR | S_IWUSR); /* the original may be private */
    bool ok = copy_kept(revision, fd, workers, err) && write_patch(revision, fd, err)
           && (!modified || set_modified(fd, modified, err))
           && (original->has_own_mode ? attributes_inherit(fd, &original->name, original->mode, err)
                                      : attributes_copy(original->fd, fd, &original->name, err))
           && (fsync(fd) == 0 || error_set_errno(err, "cannot flush"));
    return ok || error_prefix(err, "%s", original->path);
}

static bool original_is_still_there(const struct original *original, struct error *err)
{
    struct stat status;
    struct stat name;
    if (!original->is_open)
        return original_expect_none(original->path, err);
    return (fstat(original->fd, &status) == 0 && status_is_unchanged(&original->status, &status)
            && lstat(original->path, &name) == 0 && status_is_unchanged(&original->name, &name))
        || refuse_changed(original->path, err);
}

bool original_replace(const struct original *original, struct staged_file *staged,
                      struct error *err)
{
    return original_is_still_there(original, err) && staged_file_commit(staged, err);
}

bool original_remove(const struct original *original, struct error *err)
{
    struct arena scratch = {0};
    bool ok = original_is_still_there(original, err)
           && (unlink(original->path) == 0
               || error_set_errno(err, "%s: cannot remove", original->path))
           && folder_flush(path_folder(&scratch, original->path), err);
    arena_release(&scratch);
    return ok;
}

static bool revisions_are_equal(const struct revision *a, const struct revision *b)
{
    struct digest first;
    struct digest second;
    struct error ignored;
    return revision_size(a) == revision_size(b) && revision_digest(a, &first, &ignored)
        && revision_digest(b, &second, &ignored) && digest_equal(&first, &second);
}

bool revision_is_behind_link(const struct revision *revision, const struct former_file *former)
{
    struct arena scratch = {0};
    struct original target = {0};
    struct error ignored;
    const char *own = revision->original->path;
    const char *path = path_join(&scratch, path_folder(&scratch, own), former->link);
    /* A link that leads back to its own place would take the only copy with it. */
    bool is_behind = !file_is_same(path, own) && original_open(&target, path, NULL, &ignored)
                  && revisions_are_equal(
                      revision, &(struct revision){&target, (uint64_t)target.status.st_size,
                                                   &(struct patch){0}});
    original_close(&target);
    arena_release(&scratch);
    return is_behind;
}

static bool stage_link(const struct original *original, const struct former_file *former,
                       const char *temporary, struct error *err)
{
    const struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}, former->link_modified};
    if (symlink(former->link, temporary) != 0)
        return error_set_errno(err, "%s: cannot create the link", original->path);
    utimensat(AT_FDCWD, temporary, times, AT_SYMLINK_NOFOLLOW);
    return lchown(temporary, original->name.st_uid, original->name.st_gid) == 0 || errno == EPERM
        || errno == EINVAL || error_set_errno(err, "%s: cannot set the owner", original->path);
}

bool original_replace_with_link(const struct original *original, const struct former_file *former,
                                struct error *err)
{
    struct arena scratch = {0};
    const char *folder = path_folder(&scratch, original->path);
    /* The address tells this thread's link from the others'. */
    const char *temporary = arena_printf(&scratch, "%s/" STAGED_FILE_PREFIX "%ld-link-%p", folder,
                                         (long)getpid(), (const void *)original);
    bool renamed = stage_link(original, former, temporary, err)
                && original_is_still_there(original, err)
                && (rename(temporary, original->path) == 0
                    || error_set_errno(err, "%s: cannot rename into place", original->path));
    if (!renamed)
        unlink(temporary);
    bool ok = renamed && folder_flush(folder, err);
    arena_release(&scratch);
    return ok;
}
