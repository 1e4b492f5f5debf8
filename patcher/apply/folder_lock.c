#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "patcher/apply/in_place.h"

/* Some cluster file systems are mounted without locks. Refusing would shut their users out. */
static bool locks_are_unsupported(int cause)
{
    return cause == ENOSYS || cause == ENOLCK || cause == EOPNOTSUPP;
}

bool folder_lock_take(struct folder_lock *lock, const char *root, struct error *err)
{
    int fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_set_errno(err, "%s", root);
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 || locks_are_unsupported(errno)) {
        *lock = (struct folder_lock){.held = true, .fd = fd};
        return true;
    }
    if (errno == EWOULDBLOCK)
        error_format(err, "%s: another wheelfix is changing this folder; try again when it is done",
                     root);
    else
        error_format_errno(err, "%s: cannot lock", root);
    close(fd);
    return false;
}

void folder_lock_release(struct folder_lock *lock)
{
    if (lock->held)
        close(lock->fd);
    *lock = (struct folder_lock){0};
}
