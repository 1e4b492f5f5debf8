/* A private folder under TMPDIR, which goes with all that it holds. While it is open, the signals
 * that end wheelfix wait in this thread and in those that it starts. One that a killed run has left
 * goes when the next is opened. */
#ifndef WHEELFIX_BASE_SCRATCH_FOLDER_H
#define WHEELFIX_BASE_SCRATCH_FOLDER_H

#include <signal.h>

#include "patcher/base/arena.h"
#include "patcher/base/error.h"

struct scratch_folder {
    const char *path; /* resolved */
    int lock;
    sigset_t signals_before;
};

bool scratch_folder_open(struct scratch_folder *folder, struct arena *arena, struct error *err);

/* Call it whether or not the folder could be opened. It follows no link. */
void scratch_folder_close(struct scratch_folder *folder);

#endif
