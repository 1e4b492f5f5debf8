#include "patcher/world/disk.h"

#include <errno.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"

static enum disk_entry inspect(const struct disk *disk, const char *path)
{
    (void)disk;
    struct stat status;
    if (lstat(path, &status) != 0)
        return DISK_NOTHING;
    if (S_ISLNK(status.st_mode) && stat(path, &status) != 0)
        return errno == ELOOP ? DISK_LOOP : DISK_DANGLING_LINK;
    return S_ISDIR(status.st_mode) ? DISK_FOLDER : DISK_FILE;
}

static const char *resolve(const struct disk *disk, const char *path, struct arena *arena)
{
    (void)disk;
    return path_resolve(arena, path);
}

static const struct file *read_library(const struct disk *disk, const char *path,
                                       struct arena *arena)
{
    (void)disk;
    if (access(path, R_OK) != 0)
        return errno == ELOOP ? file_invent(FILE_LOOP, path, NULL, arena) : NULL;
    const struct file *file = file_from_disk(NULL, path, arena);
    return file ? file : file_invent(FILE_OBSTACLE, path, NULL, arena);
}

static struct strings list(const struct disk *disk, const char *folder, struct arena *arena)
{
    (void)disk;
    return folder_list(arena, folder);
}

static bool read_bytes(const struct disk *disk, const char *path, size_t limit, struct buffer *out)
{
    (void)disk;
    struct error ignored;
    return file_read_all(path, limit, out, &ignored);
}

const struct disk REAL_DISK = {inspect, resolve, read_library, list, read_bytes};
