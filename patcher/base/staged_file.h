/* A file that appears under its final name whole, or not at all. Threads may stage files side by
 * side. A zeroed struct is safe to release. */
#ifndef WHEELFIX_BASE_STAGED_FILE_H
#define WHEELFIX_BASE_STAGED_FILE_H

#include "patcher/base/error.h"

/* Every temporary name starts with this. */
#define STAGED_FILE_PREFIX ".wheelfix-tmp-"

/* The folder, inside one that was repaired in place, that holds the journal. */
#define JOURNAL_FOLDER ".wheelfix"

struct staged_file {
    int fd; /* open for reading and writing until the commit */
    char *path;
    struct staged_name *temporary;
};

/* Creates the temporary file beside `path`, with mode 0666 less the umask. `path` is untouched. */
bool staged_file_open(struct staged_file *file, const char *path, struct error *err);

/* The path of the temporary file, for another program to work on. */
const char *staged_file_name(const struct staged_file *file);

/* Call it after that program, which may have put a new file in the old one's place. */
bool staged_file_reopen(struct staged_file *file, struct error *err);

/* Flushes the file, renames it over `path` (a link there is replaced, not followed) and flushes
 * the folder. If it fails, `path` is the old file or the whole new one. */
bool staged_file_commit(struct staged_file *file, struct error *err);

/* Removes the temporary file unless it was committed. */
void staged_file_release(struct staged_file *file);

/* Removes the temporary files that killed runs have left in the folder, and none that is in use. */
void staged_file_sweep(const char *folder);

/* Removes every open temporary file, on the way out of the process. Safe in a signal handler. */
void staged_file_remove_all(void);

/* Makes SIGINT, SIGTERM, SIGHUP, SIGPIPE and a lack of memory remove the temporary files before
 * they end the process, and turns a file-size limit into a failed write. */
void staged_file_guard_signals(void);

#endif
