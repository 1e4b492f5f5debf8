#include "patcher/base/scratch_folder.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "patcher/base/file.h"
#include "patcher/base/path.h"
#include "patcher/base/text.h"

#define PREFIX ".wheelfix-scratch-"

enum { OPEN_FOLDERS = 16, ATTEMPTS = 8 };

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    (void)remove(path);
    return 0;
}

static void remove_locked(const char *path, int lock)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    close(lock);
}

/* A descriptor that holds the lock, or -1 if the folder is in use, gone, or somebody else's. */
static int take_lock(const char *path)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0
        || (flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &status) == 0
            && status.st_uid == geteuid() && folder_exists(path)))
        return fd;
    close(fd);
    return -1;
}

static void sweep(const char *parent, struct arena *arena)
{
    struct strings names = folder_list(arena, parent);
    LIST_EACH (name, &names) {
        const char *path = text_starts(*name, PREFIX) ? path_join(arena, parent, *name) : NULL;
        int lock = path ? take_lock(path) : -1;
        if (lock >= 0)
            remove_locked(path, lock);
    }
}

bool scratch_folder_open(struct scratch_folder *folder, struct arena *arena, struct error *err)
{
    *folder = (struct scratch_folder){.lock = -1};
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &ending, &folder->signals_before);

    const char *named = getenv("TMPDIR");
    named = named && *named ? named : "/tmp";
    const char *parent = path_resolve(arena, named);
    if (parent)
        sweep(parent, arena);
    /* Another run's sweep may take a new folder before it is locked. */
    for (unsigned attempt = 0; parent && folder->lock < 0 && attempt < ATTEMPTS; attempt++) {
        folder->path = mkdtemp(arena_printf(arena, "%s/" PREFIX "XXXXXX", parent));
        folder->lock = folder->path ? take_lock(folder->path) : -1;
    }
    return folder->lock >= 0 || error_set_errno(err, "%s: cannot create a temporary folder", named);
}

void scratch_folder_close(struct scratch_folder *folder)
{
    if (folder->lock >= 0)
        remove_locked(folder->path, folder->lock);
    pthread_sigmask(SIG_SETMASK, &folder->signals_before, NULL);
}
