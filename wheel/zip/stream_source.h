/* A stream's content at any offset, through its checkpoints and a cache of a few megabytes. */
#ifndef WHEELFIX_WHEEL_ZIP_STREAM_SOURCE_H
#define WHEELFIX_WHEEL_ZIP_STREAM_SOURCE_H

#include "patcher/base/source.h"
#include "wheel/zip/stream.h"

/* `stream` must outlive the source. */
void stream_open_source(const struct stream *stream, struct source *source);

#endif
