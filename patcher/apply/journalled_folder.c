#include "patcher/apply/journalled_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "patcher/apply/attributes.h"
#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/staged_file.h"
#include "patcher/base/text.h"

enum { JOURNAL_MODE = 0644 };

/* PREFIX/lib/pythonX.Y/site-packages and its like own files elsewhere in PREFIX. */
static const char *reach_of(struct arena *arena, const char *root)
{
    const char *library_folder = path_folder(arena, path_folder(arena, root));
    const char *prefix = path_folder(arena, library_folder);
    bool is_in_prefix = text_ends(root, "-packages")
                     && text_starts(path_name(library_folder), "lib") && !text_equal(prefix, "/");
    return is_in_prefix ? prefix : root;
}

static bool load_journal(struct journalled_folder *folder, struct error *err)
{
    struct stat status;
    if (lstat(folder->journal_folder, &status) == 0 && !S_ISDIR(status.st_mode))
        return error_set(err, "%s: not a folder, so it cannot hold the journal",
                         folder->journal_folder);
    /* In a tree of links to a repaired one, the link leads nowhere once that one is undone. */
    if (stat(folder->journal_path, &status) != 0 && errno == ENOENT)
        return true;
    struct buffer text = {0};
    bool ok = file_read_all(folder->journal_path, JOURNAL_SIZE_LIMIT, &text, err)
           && (journal_parse(&folder->journal, buffer_slice(&text), &folder->arena, err)
               || error_prefix(err, "%s", folder->journal_path));
    buffer_release(&text);
    return ok;
}

bool journalled_folder_open(struct journalled_folder *folder, const char *root, struct error *err)
{
    folder->root = path_resolve(&folder->arena, root);
    if (!folder->root)
        return error_set_errno(err, "%s", root);
    folder->reach = reach_of(&folder->arena, folder->root);
    folder->journal_folder = path_join(&folder->arena, folder->root, JOURNAL_FOLDER);
    folder->journal_path = path_join(&folder->arena, folder->journal_folder, "journal");
    return load_journal(folder, err);
}

void journalled_folder_release(struct journalled_folder *folder)
{
    arena_release(&folder->arena);
    *folder = (struct journalled_folder){0};
}

const char *journalled_folder_relative(struct journalled_folder *folder, const char *path)
{
    return path_fold(&folder->arena, path_relative(&folder->arena, folder->root, path));
}

const char *journalled_folder_absolute(struct journalled_folder *folder, const char *relative)
{
    struct arena *arena = &folder->arena;
    const char *path = path_fold(arena, path_join(arena, folder->root, relative));
    /* A folder that is yet to be made may still lie behind a link. */
    for (const char *above = path; !text_equal(above, "/");) {
        above = path_folder(arena, above);
        const char *resolved = path_resolve(arena, above);
        if (resolved)
            return path_join(arena, resolved, path + strlen(above) + !text_equal(above, "/"));
    }
    return path;
}

/* Whether `path` is a RECORD, or the folder of one, in a folder above `root`. */
static bool is_record_above(const char *root, const char *path)
{
    struct arena scratch = {0};
    const char *info = text_ends(path, "/RECORD") ? path_folder(&scratch, path) : path;
    bool is_above = text_ends(info, ".dist-info") && path_inside(path_folder(&scratch, info), root);
    arena_release(&scratch);
    return is_above;
}

bool journalled_folder_reaches(const struct journalled_folder *folder, const char *path)
{
    return (path_inside(folder->reach, path) || is_record_above(folder->root, path))
        && !path_inside(folder->journal_folder, path);
}

bool journalled_folder_check_writable(struct journalled_folder *folder, const char *path,
                                      struct error *err)
{
    struct stat status;
    do
        path = path_folder(&folder->arena, path);
    while (lstat(path, &status) != 0 && errno == ENOENT);
    return access(path_join(&folder->arena, path, "."), W_OK | X_OK) == 0
        || error_set_errno(err, "%s: cannot write to this folder", path);
}

/* A folder like /tmp is open to all, but what is made in it must not be. */
static mode_t mode_below(const struct stat *parent)
{
    mode_t shared = parent->st_mode & S_ISVTX ? S_ISVTX | S_IWGRP | S_IWOTH : 0;
    return (parent->st_mode & 07777 & ~shared) | S_IRWXU;
}

static bool inherit_from_parent(const char *path, const char *parent, const mode_t *mode,
                                struct error *err)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    bool ok = ((fd >= 0 && stat(parent, &status) == 0) || error_set_errno(err, "cannot open"))
           && attributes_inherit(fd, &status, mode ? *mode : mode_below(&status), err);
    if (fd >= 0)
        close(fd);
    return ok || error_prefix(err, "%s", path);
}

bool journalled_folder_create(struct journalled_folder *folder, const char *path,
                              const mode_t *mode, struct error *err)
{
    const char *parent = path_folder(&folder->arena, path);
    struct stat status;
    bool exists = mode && lstat(path, &status) == 0;
    if (exists && status.st_mode == (S_IFDIR | *mode))
        return true;
    if (!exists && mkdir(path, 0777) != 0)
        return error_set_errno(err, "%s: cannot create the folder", path);
    return inherit_from_parent(path, parent, mode, err) && folder_flush(parent, err);
}

bool journalled_folder_remove_empty(const char *path, struct error *err)
{
    return !folder_exists(path) || rmdir(path) == 0 || errno == ENOTEMPTY || errno == EEXIST
        || errno == ENOTDIR || error_set_errno(err, "%s: cannot remove", path);
}

bool journalled_folder_sweep(struct journalled_folder *folder, const char *path, struct error *err)
{
    struct strings names = folder_list(&folder->arena, path);
    LIST_EACH (name, &names) {
        if (!text_starts(*name, STAGED_FILE_PREFIX))
            continue;
        const char *temporary = path_join(&folder->arena, path, *name);
        if (unlink(temporary) != 0 && errno != ENOENT && errno != EISDIR)
            return error_set_errno(err, "%s: cannot remove", temporary);
    }
    return true;
}

static bool remove_journal(struct journalled_folder *folder, struct error *err)
{
    if (!folder_exists(folder->journal_folder))
        return true;
    if (unlink(folder->journal_path) != 0 && errno != ENOENT)
        return error_set_errno(err, "%s: cannot remove", folder->journal_path);
    /* Anything else in there is somebody else's. */
    return journalled_folder_remove_empty(folder->journal_folder, err)
        && folder_flush(folder->root, err);
}

/* A change must not be made on the word of a journal that undo would refuse. */
static bool check_readable(struct slice text, struct error *err)
{
    if (text.size > JOURNAL_SIZE_LIMIT)
        return error_set(err, "larger than the limit of %zu bytes", JOURNAL_SIZE_LIMIT);
    struct arena scratch = {0};
    struct journal journal;
    bool ok = journal_parse(&journal, text, &scratch, err);
    arena_release(&scratch);
    return ok;
}

static bool fill_journal(const struct journalled_folder *folder, int fd, struct error *err)
{
    struct buffer text = {0};
    struct stat status;
    journal_print(&folder->journal, &text);
    bool ok = check_readable(buffer_slice(&text), err)
           && file_write_at(fd, 0, text.data, text.size, err)
           && (stat(folder->journal_folder, &status) == 0 || error_set_errno(err, "cannot open"))
           && attributes_inherit(fd, &status, JOURNAL_MODE, err);
    buffer_release(&text);
    return ok || error_prefix(err, "%s", folder->journal_path);
}

bool journalled_folder_save(struct journalled_folder *folder, struct error *err)
{
    if (folder->journal.count == 0)
        return remove_journal(folder, err);
    struct staged_file staged = {0};
    bool ok = (folder_exists(folder->journal_folder)
               || journalled_folder_create(folder, folder->journal_folder, NULL, err))
           && staged_file_open(&staged, folder->journal_path, err)
           && fill_journal(folder, staged.fd, err) && staged_file_commit(&staged, err);
    staged_file_release(&staged);
    return ok;
}
