#include "wheel/zip/input.h"

#include <assert.h>
#include <sys/mman.h>
#include <unistd.h>

#include "patcher/base/file.h"

static bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* FAT and some network file systems number their files anew, but keep the time of the last change
 * of status, which no program can set. */
static bool is_as_it_was(const struct input *input, const struct stat *now)
{
    const struct stat *then = &input->status;
    return now->st_size == then->st_size && same_time(now->st_mtim, then->st_mtim)
        && (now->st_ino == then->st_ino || same_time(now->st_ctim, then->st_ctim));
}

bool input_check_unchanged(const struct input *input, struct error *err)
{
    struct stat now;
    if (input->fd >= 0 && fstat(input->fd, &now) != 0)
        return error_set_errno(err, "%s", input->path);
    return (input->fd >= 0 && is_as_it_was(input, &now))
        || error_set(err, "%s: the file changed while it was being read", input->path);
}

static void close_file(struct input *input)
{
    if (input->fd >= 0)
        close(input->fd);
    input->fd = -1;
}

bool input_open(struct input *input, const char *path, struct error *err)
{
    *input = (struct input){.path = path, .users = 1};
    pthread_mutex_init(&input->lock, NULL);
    input->fd = file_open_regular(path, &input->status, err);
    return input->fd >= 0;
}

bool input_begin(struct input *input, struct error *err)
{
    pthread_mutex_lock(&input->lock);
    bool ok = true;
    if (input->users == 0 && !input->mapped) {
        input->fd = file_open_regular(input->path, &(struct stat){0}, err);
        ok = input->fd >= 0 && input_check_unchanged(input, err);
    }
    if (ok)
        input->users++;
    else
        close_file(input);
    pthread_mutex_unlock(&input->lock);
    return ok;
}

void input_end(struct input *input)
{
    pthread_mutex_lock(&input->lock);
    if (--input->users == 0)
        close_file(input);
    pthread_mutex_unlock(&input->lock);
}

bool input_read(const struct input *input, uint64_t offset, void *out, size_t length,
                struct error *err)
{
    if (!input->mapped)
        return file_read_at(input->fd, offset, out, length, err);
    assert(range_fits(offset, length, (uint64_t)input->status.st_size));
    memcpy(out, input->mapped + offset, length);
    return true;
}

/* A mapping keeps a file that has lost its name, and needs no descriptor. */
void input_keep_if_replaced(struct input *input)
{
    struct stat now;
    size_t size = (size_t)input->status.st_size;
    if ((stat(input->path, &now) == 0 && is_as_it_was(input, &now))
        || (off_t)size != input->status.st_size)
        return;
    void *mapped = mmap(NULL, size, PROT_READ, MAP_SHARED, input->fd, 0);
    if (mapped != MAP_FAILED)
        input->mapped = mapped;
}

void input_release(struct input *input)
{
    close_file(input);
    if (input->mapped)
        munmap((void *)input->mapped, (size_t)input->status.st_size);
    pthread_mutex_destroy(&input->lock);
}
