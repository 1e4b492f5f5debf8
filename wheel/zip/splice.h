/* Applies a patch to a member while most of it stays compressed as it is. */
#ifndef WHEELFIX_WHEEL_ZIP_SPLICE_H
#define WHEELFIX_WHEEL_ZIP_SPLICE_H

#include "patcher/base/patch.h"
#include "wheel/zip/spool.h"

/* Fills `spliced`, which the caller releases either way, and which borrows from `old`, `patch` and
 * `spool`. It inherits the checkpoints that still hold. A stored stream stays stored. `*crc` goes
 * in as the CRC of the old content and comes out as that of the new. */
bool splice_apply(struct stream *spliced, uint32_t *crc, const struct stream *old,
                  const struct patch *patch, struct spool *spool, struct error *err);

#endif
