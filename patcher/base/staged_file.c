#include "patcher/base/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"

struct staged_name {
    struct staged_name *next;
    char path[PATH_MAX];
};

/* The signal handler walks this list. Whoever holds the lock has all signals blocked, so a handler
 * can only wait for another thread, never for its own. */
static struct staged_name *open_names;
static atomic_flag names_lock = ATOMIC_FLAG_INIT;

static sigset_t names_enter(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    /* The holder may be waiting for the disk, and a signal handler cannot take a mutex. */
    while (atomic_flag_test_and_set(&names_lock))
        nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
    return before;
}

static void names_leave(const sigset_t *before)
{
    atomic_flag_clear(&names_lock);
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

/* The lock tells a sweep that the file's maker lives. A sweep can come between the creation and the
 * lock, and the name then counts as taken. Where there are no locks, nothing is swept. */
static int create_locked(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    struct stat status;
    if (fd < 0 || flock(fd, LOCK_EX) != 0 || fstat(fd, &status) != 0 || status.st_nlink)
        return fd;
    close(fd);
    errno = EEXIST;
    return -1;
}

static int create_listed(struct staged_name *name)
{
    sigset_t before = names_enter();
    int fd = create_locked(name->path);
    int cause = errno;
    if (fd >= 0) {
        name->next = open_names;
        open_names = name;
    }
    names_leave(&before);
    errno = cause;
    return fd;
}

static void forget(struct staged_file *file)
{
    sigset_t before = names_enter();
    struct staged_name **link = &open_names;
    while (*link != file->temporary)
        link = &(*link)->next;
    *link = file->temporary->next;
    names_leave(&before);
    close(file->fd);
    free(file->temporary);
    file->temporary = NULL;
}

bool staged_file_open(struct staged_file *file, const char *path, struct error *err)
{
    struct staged_name *name = memory_alloc(1, sizeof *name);
    int folder_length = (int)(path_name(path) - path);
    int fd = -1;
    errno = EEXIST;
    for (unsigned attempt = 0; fd < 0 && errno == EEXIST; attempt++) {
        int length = snprintf(name->path, sizeof name->path, "%.*s" STAGED_FILE_PREFIX "%ld-%u",
                              folder_length, path, (long)getpid(), attempt);
        if ((size_t)length < sizeof name->path)
            fd = create_listed(name);
        else
            errno = ENAMETOOLONG;
    }
    if (fd < 0) {
        error_format_errno(err, "%s: cannot create", path);
        free(name);
        return false;
    }
    *file = (struct staged_file){.fd = fd, .path = memory_copy_string(path), .temporary = name};
    return true;
}

const char *staged_file_name(const struct staged_file *file)
{
    return file->temporary->path;
}

bool staged_file_reopen(struct staged_file *file, struct error *err)
{
    int fd = open(file->temporary->path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return error_set_errno(err, "%s: cannot open", file->temporary->path);
    close(file->fd);
    file->fd = fd;
    flock(fd, LOCK_EX);
    return true;
}

bool staged_file_commit(struct staged_file *file, struct error *err)
{
    if (fsync(file->fd) != 0)
        return error_set_errno(err, "%s: cannot flush", file->path);
    if (rename(file->temporary->path, file->path) != 0)
        return error_set_errno(err, "%s: cannot rename into place", file->path);
    forget(file);
    struct arena scratch = {0};
    bool ok = folder_flush(path_folder(&scratch, file->path), err);
    arena_release(&scratch);
    return ok;
}

void staged_file_release(struct staged_file *file)
{
    if (file->temporary) {
        unlink(file->temporary->path);
        forget(file);
    }
    free(file->path);
    *file = (struct staged_file){0};
}

void staged_file_sweep(const char *folder)
{
    struct arena scratch = {0};
    struct strings names = folder_list(&scratch, folder);
    LIST_EACH (name, &names) {
        if (!text_starts(*name, STAGED_FILE_PREFIX))
            continue;
        const char *path = path_join(&scratch, folder, *name);
        int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
            unlink(path);
        if (fd >= 0)
            close(fd);
    }
    arena_release(&scratch);
}

void staged_file_remove_all(void)
{
    /* The lock stays taken, so that no other thread stages a file before the process is gone. */
    names_enter();
    for (const struct staged_name *name = open_names; name; name = name->next)
        unlink(name->path);
}

static void end_on_signal(int number)
{
    staged_file_remove_all();
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number); /* process 1 of a container survives a signal with the default action */
}

void staged_file_guard_signals(void)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    struct sigaction action = {.sa_handler = end_on_signal};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < ARRAY_COUNT(fatal); i++) {
        struct sigaction old;
        if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(fatal[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN);
    at_quick_exit(staged_file_remove_all);
}
