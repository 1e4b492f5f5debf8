#include "patcher/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "patcher/base/text.h"

enum { COPY_CHUNK = 1 << 20, KERNEL_COPY_CHUNK = 64 << 20 };

int file_open_regular(const char *path, struct stat *status, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 || fstat(fd, status) != 0)
        error_format_errno(err, "%s", path);
    else if (!S_ISREG(status->st_mode))
        error_format(err, "%s: not a regular file", path);
    else
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

bool file_read_at(int fd, uint64_t offset, void *out, size_t length, struct error *err)
{
    for (size_t done = 0; done < length;) {
        ssize_t got = pread(fd, (char *)out + done, length - done, (off_t)(offset + done));
        if (got == 0)
            return error_set(err, "the file is cut short");
        if (got < 0 && errno != EINTR)
            return error_set_errno(err, "cannot read");
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

bool file_write_at(int fd, uint64_t offset, const void *data, size_t length, struct error *err)
{
    for (size_t done = 0; done < length;) {
        ssize_t put = pwrite(fd, (const char *)data + done, length - done, (off_t)(offset + done));
        if (put < 0 && errno != EINTR)
            return error_set_errno(err, "cannot write");
        done += put > 0 ? (size_t)put : 0;
    }
    return true;
}

/* How much the kernel copied before it stopped. The plain copy meets any real fault again. */
static uint64_t copy_in_kernel(int from, uint64_t from_offset, int to, uint64_t to_offset,
                               uint64_t length)
{
    uint64_t done = 0;
#ifdef SYS_copy_file_range /* glibc has a wrapper only from 2.27 */
    while (done < length) {
        int64_t in = (int64_t)(from_offset + done);
        int64_t out = (int64_t)(to_offset + done);
        size_t step = (size_t)MIN_OF(length - done, (uint64_t)KERNEL_COPY_CHUNK);
        long copied = syscall(SYS_copy_file_range, from, &in, to, &out, step, 0U);
        if (copied <= 0)
            break;
        done += (uint64_t)copied;
    }
#else
    (void)from, (void)from_offset, (void)to, (void)to_offset, (void)length;
#endif
    return done;
}

bool file_copy_range(int from, uint64_t from_offset, int to, uint64_t to_offset, uint64_t length,
                     struct error *err)
{
    uint64_t done = copy_in_kernel(from, from_offset, to, to_offset, length);
    if (done == length)
        return true;
    void *chunk = memory_resize(NULL, COPY_CHUNK, 1);
    bool ok = true;
    while (ok && done < length) {
        size_t step = (size_t)MIN_OF(length - done, (uint64_t)COPY_CHUNK);
        ok = file_read_at(from, from_offset + done, chunk, step, err)
          && file_write_at(to, to_offset + done, chunk, step, err);
        done += step;
    }
    free(chunk);
    return ok;
}

/* Reads to the end rather than to the stated size, which is zero under /proc and /sys. */
static bool read_to_end(int fd, size_t limit, struct buffer *out, struct error *err)
{
    size_t start = out->size;
    for (;;) {
        char chunk[16384];
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return error_set_errno(err, "cannot read");
        buffer_append(out, chunk, (size_t)got);
        if (out->size - start > limit)
            return error_set(err, "larger than the limit of %zu bytes", limit);
        if (got == 0)
            return true;
    }
}

bool file_read_all(const char *path, size_t limit, struct buffer *out, struct error *err)
{
    struct stat status;
    int fd = file_open_regular(path, &status, err);
    if (fd < 0)
        return false;
    bool ok = read_to_end(fd, limit, out, err) || error_prefix(err, "%s", path);
    close(fd);
    return ok;
}

bool folder_flush(const char *folder, struct error *err)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* EINVAL: this file system has no way to flush a folder. */
    bool ok = (fd >= 0 && (fsync(fd) == 0 || errno == EINVAL))
           || error_set_errno(err, "%s: cannot flush", folder);
    if (fd >= 0)
        close(fd);
    return ok;
}

bool folder_create(const char *folder, struct error *err)
{
    if (!folder[0])
        return error_set(err, "cannot create a folder with an empty name");
    char *path = memory_copy_string(folder);
    bool ok = true;
    for (size_t end = 1; ok && end <= strlen(folder); end++) {
        if (folder[end] != '/' && folder[end] != '\0')
            continue;
        path[end] = '\0';
        ok = folder_exists(path) || mkdir(path, 0777) == 0
          || (errno == EEXIST && folder_exists(path))
          || error_set_errno(err, "%s: cannot create the folder", path);
        path[end] = folder[end];
    }
    free(path);
    return ok;
}

struct strings folder_list(struct arena *arena, const char *folder)
{
    struct strings names = {0};
    DIR *stream = opendir(folder);
    if (!stream)
        return names;
    for (const struct dirent *entry; (entry = readdir(stream));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            LIST_PUSH(arena, &names, arena_string(arena, entry->d_name));
    closedir(stream);
    strings_sort(&names);
    return names;
}

bool folder_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_is_same(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev
        && first.st_ino == second.st_ino;
}
