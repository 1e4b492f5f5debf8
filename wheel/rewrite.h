/* Writing a changed copy of a wheel without recompressing it. */
#ifndef WHEELFIX_WHEEL_REWRITE_H
#define WHEELFIX_WHEEL_REWRITE_H

#include "wheel/changes.h"

/* Whether a rewrite would differ from the input. Stale rows and `needs_repacking` count. */
bool wheel_rewrite_changes_bytes(const struct wheel *wheel, const struct wheel_changes *changes);

/* Writes the wheel to `output`, which may be its own path, flushed and whole or not at all. RECORD
 * describes exactly what is written. With nothing to change, the copy is byte for byte. A file that
 * is replaced passes on its mode. The bytes do not depend on the thread count, the time zone, the
 * clock or the inflater. */
bool wheel_rewrite(const struct wheel *wheel, const struct wheel_changes *changes,
                   const char *output, const struct workers *workers, struct error *err);

#endif
