#include "patcher/world/folder_walk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "patcher/base/path.h"
#include "patcher/base/staged_file.h"
#include "patcher/base/text.h"
#include "patcher/world/file.h"
#include "patcher/world/site_names.h"

/* One folder, read by one thread. */
struct listing {
    const char *folder;
    struct arena arena;
    struct strings subfolders, metadata, unreadable;
    struct {
        LIST_OF(struct file *);
    } files;
};

struct level {
    struct target *target;
    struct listing *listings;
};

enum sniff { SNIFF_OTHER, SNIFF_ELF, SNIFF_UNREADABLE };

/* Only for what is known to be a regular file: opening a device can have effects. */
static enum sniff sniff(int folder, const char *name)
{
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return errno == ENOENT ? SNIFF_OTHER : SNIFF_UNREADABLE;
    char magic[4];
    bool is_elf = read(fd, magic, sizeof magic) == (ssize_t)sizeof magic
               && memcmp(magic, OBJECT_MAGIC, sizeof magic) == 0;
    close(fd);
    return is_elf ? SNIFF_ELF : SNIFF_OTHER;
}

/* DT_DIR for a real folder, DT_REG for a file or a link to one. */
static unsigned char type_of(int folder, const struct dirent *entry)
{
    struct stat status;
    unsigned char type = entry->d_type;
    if (type == DT_UNKNOWN && fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        type = (unsigned char)IFTODT(status.st_mode);
    if (type == DT_LNK && fstatat(folder, entry->d_name, &status, 0) == 0
        && S_ISREG(status.st_mode))
        type = DT_REG;
    return type;
}

static bool is_skipped(const char *name)
{
    return text_equal(name, ".") || text_equal(name, "..") || text_equal(name, "__pycache__")
        || text_equal(name, JOURNAL_FOLDER) || text_starts(name, STAGED_FILE_PREFIX);
}

static void visit(struct target *target, struct listing *listing, int folder,
                  const struct dirent *entry)
{
    struct arena *arena = &listing->arena;
    const char *name = entry->d_name;
    if (is_metadata_name(name)
        && (text_equal(listing->folder, target->root)
            || is_site_folder_name(path_name(listing->folder)))) {
        LIST_PUSH(arena, &listing->metadata, path_join(arena, listing->folder, name));
        return;
    }
    unsigned char type = type_of(folder, entry);
    const char *subfolder = type == DT_DIR ? path_join(arena, listing->folder, name) : NULL;
    if (subfolder && !text_equal(subfolder, target->venv))
        LIST_PUSH(arena, &listing->subfolders, subfolder);
    enum sniff found = type == DT_REG ? sniff(folder, name) : SNIFF_OTHER;
    if (found == SNIFF_OTHER)
        return;
    const char *path = path_join(arena, listing->folder, name);
    struct file *file = found == SNIFF_ELF ? file_from_disk(target, path, arena) : NULL;
    if (file)
        LIST_PUSH(arena, &listing->files, file);
    else
        LIST_PUSH(arena, &listing->unreadable, path);
}

static bool list_folder(void *context, size_t index, struct error *err)
{
    struct level *level = context;
    struct listing *listing = &level->listings[index];
    DIR *stream = opendir(listing->folder);
    if (!stream && text_equal(listing->folder, level->target->root))
        return error_set_errno(err, "%s", level->target->path);
    if (!stream) {
        LIST_PUSH(&listing->arena, &listing->unreadable, listing->folder);
        return true;
    }
    for (const struct dirent *entry; (entry = readdir(stream));)
        if (!is_skipped(entry->d_name))
            visit(level->target, listing, dirfd(stream), entry);
    closedir(stream);
    return true;
}

static void append_all(struct arena *arena, struct strings *to, const struct strings *from)
{
    LIST_EACH (item, from)
        LIST_PUSH(arena, to, *item);
}

bool folder_walk(struct target *target, struct strings *metadata, const struct workers *workers,
                 struct arena *arena, struct error *err)
{
    struct strings folders = {0};
    LIST_PUSH(arena, &folders, target->root);
    bool ok = true;
    while (ok && folders.count) {
        struct level level = {target, memory_alloc(folders.count, sizeof *level.listings)};
        for (size_t i = 0; i < folders.count; i++)
            level.listings[i].folder = folders.items[i];
        ok = workers_run(workers, folders.count, list_folder, &level, err);

        struct strings deeper = {0};
        for (size_t i = 0; i < folders.count; i++) {
            struct listing *listing = &level.listings[i];
            append_all(arena, &deeper, &listing->subfolders);
            append_all(arena, metadata, &listing->metadata);
            append_all(arena, &target->unreadable, &listing->unreadable);
            LIST_EACH (file, &listing->files)
                LIST_PUSH(arena, &target->files, *file);
            arena_absorb(arena, &listing->arena);
        }
        free(level.listings);
        folders = deeper;
    }
    strings_sort(metadata);
    strings_sort(&target->unreadable);
    return ok;
}
