/* System calls on files, retried until they are complete. Functions that take a path name it in
 * their errors; those that take a descriptor leave that to the caller. */
#ifndef WHEELFIX_BASE_FILE_H
#define WHEELFIX_BASE_FILE_H

#include <stdint.h>
#include <sys/stat.h>

#include "patcher/base/buffer.h"
#include "patcher/base/error.h"
#include "patcher/base/list.h"

/* A read-only descriptor, or -1. Anything but a regular file is an error. */
int file_open_regular(const char *path, struct stat *status, struct error *err);

/* Exactly `length` bytes: the end of the file is an error. */
bool file_read_at(int fd, uint64_t offset, void *out, size_t length, struct error *err);
bool file_write_at(int fd, uint64_t offset, const void *data, size_t length, struct error *err);

/* Copies a range, inside the kernel where the file systems allow it. */
bool file_copy_range(int from, uint64_t from_offset, int to, uint64_t to_offset, uint64_t length,
                     struct error *err);

/* Appends the whole file to `out`. A file of more than `limit` bytes is an error. */
bool file_read_all(const char *path, size_t limit, struct buffer *out, struct error *err);

/* Makes the creations, renames and removals in `folder` durable. */
bool folder_flush(const char *folder, struct error *err);

/* As `mkdir -p`. */
bool folder_create(const char *folder, struct error *err);

/* The names in `folder`, sorted, without `.` and `..`. Empty if it cannot be read. */
struct strings folder_list(struct arena *arena, const char *folder);

/* These follow links. */
bool folder_exists(const char *path);
bool file_exists(const char *path);
bool file_is_same(const char *a, const char *b);

#endif
