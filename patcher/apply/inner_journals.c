#include "patcher/apply/inner_journals.h"

#include <sys/stat.h>

#include <dirent.h>
#include <stdlib.h>

#include "patcher/base/path.h"
#include "patcher/base/staged_file.h"
#include "patcher/base/text.h"

struct repaired_folder {
    const char *path;
    struct timespec time;
};

static int compare_newest_first(const void *left, const void *right)
{
    const struct repaired_folder *a = left;
    const struct repaired_folder *b = right;
    if (a->time.tv_sec != b->time.tv_sec)
        return a->time.tv_sec < b->time.tv_sec ? 1 : -1;
    if (a->time.tv_nsec != b->time.tv_nsec)
        return a->time.tv_nsec < b->time.tv_nsec ? 1 : -1;
    return strcmp(a->path, b->path);
}

static void add_subfolders(struct strings *folders, const char *folder, struct arena *arena)
{
    DIR *stream = opendir(folder);
    for (const struct dirent *entry; stream && (entry = readdir(stream));) {
        const char *name = entry->d_name;
        if ((entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN) || text_equal(name, ".")
            || text_equal(name, "..") || text_equal(name, JOURNAL_FOLDER))
            continue;
        const char *path = path_join(arena, folder, name);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            LIST_PUSH(arena, folders, path);
    }
    if (stream)
        closedir(stream);
}

struct strings journalled_folders_of(const struct target *target, struct arena *arena)
{
    bool descends = target->type == TARGET_SITE || (target->type == TARGET_FOLDER && target->site);
    struct strings folders = {0};
    struct {
        LIST_OF(struct repaired_folder);
    } found = {0};
    LIST_PUSH(arena, &folders, target->root);
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[i];
        struct stat status = {0};
        if (lstat(path_join(arena, folder, JOURNAL_FOLDER), &status) == 0 || i == 0)
            LIST_PUSH(arena, &found, (struct repaired_folder){folder, status.st_mtim});
        if (descends)
            add_subfolders(&folders, folder, arena);
    }
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, compare_newest_first);
    folders.count = 0;
    LIST_EACH (folder, &found)
        LIST_PUSH(arena, &folders, folder->path);
    return folders;
}
