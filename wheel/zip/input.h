/* A file that is open only while something reads it, so that a run can have more inputs than
 * descriptors. Threads may share one. Errors name the path. */
#ifndef WHEELFIX_WHEEL_ZIP_INPUT_H
#define WHEELFIX_WHEEL_ZIP_INPUT_H

#include <pthread.h>
#include <stdint.h>
#include <sys/stat.h>

#include "patcher/base/error.h"

struct input {
    const char *path;
    struct stat status; /* from the first opening */
    int fd;             /* while it is in use, unless it is mapped; else -1 */
    const uint8_t *mapped;
    pthread_mutex_t lock;
    size_t users;
};

/* Opens a regular file, and counts as the first input_begin. `path` must outlive the input.
 * Release the input either way. */
bool input_open(struct input *input, const char *path, struct error *err);

/* Reading is allowed between these two. Fails if the path no longer leads to the file as it was. */
bool input_begin(struct input *input, struct error *err);
void input_end(struct input *input);

/* Its error gives the cause only. */
bool input_read(const struct input *input, uint64_t offset, void *out, size_t length,
                struct error *err);

/* Fails if the open file has been written to since it was first opened. */
bool input_check_unchanged(const struct input *input, struct error *err);

/* For the only user, once it has put another file in this one's place: keeps the old content
 * readable. If that cannot be done, the next input_begin fails. */
void input_keep_if_replaced(struct input *input);

void input_release(struct input *input);

#endif
