/* A wheel on disk, opened for reading. Every error names the wheel's path.
 *
 * Between calls it holds no descriptor. Each call opens the file again, and fails if the file has
 * changed, except by a wheel_rewrite of this same struct: the old members then stay readable. */
#ifndef WHEELFIX_WHEEL_WHEEL_H
#define WHEELFIX_WHEEL_WHEEL_H

#include "patcher/base/digest.h"
#include "patcher/base/source.h"
#include "patcher/base/workers.h"
#include "wheel/contents.h"

/* Reads the directory and the metadata, and refuses a wheel that is malformed or past a limit. */
bool wheel_open(struct wheel *wheel, const char *path, struct error *err);

/* Gets a member that starts with the magic, on any thread. The source lasts for the call. */
typedef bool member_visitor(void *context, size_t index, struct source *source, struct error *err);

/* Inflates every member once, checks its CRC and its RECORD row, and visits those that start with
 * the four bytes of `magic`. Call it once, before anything below or a rewrite. */
bool wheel_scan(struct wheel *wheel, const char *magic, member_visitor *visit, void *context,
                const struct workers *workers, struct error *err);

/* Random access to a member that the scan visited. Threads may each open their own at once. The
 * wheel's file stays open until the source is closed, which must be before the wheel is released.
 */
bool wheel_open_member(const struct wheel *wheel, size_t index, struct source *source,
                       struct error *err);

/* Appends the content of any member to `out`, or nothing if it fails, as it does for more than
 * `limit` bytes. It needs no scan, and threads may call it at once. */
bool wheel_read_member(const struct wheel *wheel, size_t index, size_t limit, struct buffer *out,
                       struct error *err);

/* The SHA-256 that the scan took of a member's content. */
const struct digest *wheel_member_digest(const struct wheel *wheel, size_t index);

/* Safe on a zeroed struct. */
void wheel_release(struct wheel *wheel);

#endif
