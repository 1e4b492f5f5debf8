/* A bar on standard error, for a terminal. */
#ifndef WHEELFIX_REPORT_PROGRESS_BAR_H
#define WHEELFIX_REPORT_PROGRESS_BAR_H

#include <pthread.h>

#include "patcher/base/buffer.h"
#include "patcher/base/workers.h"

/* A zeroed bar is detached, and safe to release. */
struct progress_bar {
    pthread_mutex_t lock;
    struct buffer label;
    uint64_t done, total;
    int shown_percent;
    bool attached, visible;
};

/* Makes the bar the listener of `workers`. */
void progress_bar_attach(struct progress_bar *bar, struct workers *workers);

/* Erases it from the screen. */
void progress_bar_release(struct progress_bar *bar);

#endif
