/* Keeps recompressed bytes until the archive is written: in memory up to a budget, and past it in
 * a temporary file. Threads may share one. */
#ifndef WHEELFIX_WHEEL_ZIP_SPOOL_H
#define WHEELFIX_WHEEL_ZIP_SPOOL_H

#include "wheel/zip/stream.h"

struct spool;

/* The temporary file, if one is needed, lies beside `path`, which must outlive the spool. */
struct spool *spool_open(const char *path, size_t budget);

/* Appends a copy of `bytes` to `stream`. The copy lasts until the spool is closed. */
bool spool_append(struct spool *spool, struct slice bytes, struct stream *stream,
                  struct error *err);

void spool_close(struct spool *spool);

#endif
