/* The one way in which a world looks at the machine once the targets are read. Tests put a disk
 * made in memory in its place. */
#ifndef WHEELFIX_WORLD_DISK_H
#define WHEELFIX_WORLD_DISK_H

#include "patcher/base/buffer.h"
#include "patcher/world/file.h"

enum disk_entry { DISK_NOTHING, DISK_DANGLING_LINK, DISK_LOOP, DISK_FOLDER, DISK_FILE };

/* Each function gets the disk itself first. Results live in the arena. */
struct disk {
    /* What is at `path`, after following links. */
    enum disk_entry (*inspect)(const struct disk *disk, const char *path);
    /* As realpath. NULL if nothing is there. */
    const char *(*resolve)(const struct disk *disk, const char *path, struct arena *arena);
    /* What the loader would find at `path`: a FILE_HOST, a FILE_OBSTACLE, a FILE_LOOP or NULL. */
    const struct file *(*read_library)(const struct disk *disk, const char *path,
                                       struct arena *arena);
    /* The names in a folder. Empty if it cannot be listed. */
    struct strings (*list)(const struct disk *disk, const char *folder, struct arena *arena);
    /* Appends the whole file. False if it cannot be read, or has more than `limit` bytes. */
    bool (*read_bytes)(const struct disk *disk, const char *path, size_t limit, struct buffer *out);
};

extern const struct disk REAL_DISK;

#endif
