/* Compresses and checksums files on several threads, in order, so that the first can be written
 * while the later ones are still being compressed. No file is held whole, and the packed bytes do
 * not depend on the number of threads. Errors name the file. */
#ifndef WHEELFIX_WHEEL_ZIP_COMPRESSION_H
#define WHEELFIX_WHEEL_ZIP_COMPRESSION_H

#include "patcher/base/digest.h"
#include "patcher/base/patch.h"
#include "patcher/base/workers.h"
#include "wheel/zip/spool.h"

enum { COMPRESSION_CHUNK_SIZE = 3 << 20 };

/* Its size is known at once, and the rest after compression_await. */
struct compressed_file {
    struct stream stream;
    uint32_t crc;
    struct digest digest;
};

struct compression;

/* The packed bytes go to `spool`. Progress is reported in bytes of content. */
struct compression *compression_open(struct spool *spool, const struct workers *workers);

/* From 0, which only stores, to 9. Call it before any file is added, or not at all. */
void compression_set_level(struct compression *compression, int level);

/* Adds the file at `path` with `patch`, which may be NULL, applied. Both must last until the
 * compression is closed, as the result does. NULL on failure. Add every file before going on. */
const struct compressed_file *compression_add(struct compression *compression, const char *path,
                                              const struct patch *patch, struct error *err);

/* Lends this thread until there is nothing left for it to do. Each takes up to 8 MiB. */
void compression_help(struct compression *compression);

/* Helps until `file` is complete. For one thread only. `err` is the same for any number of helpers.
 */
bool compression_await(struct compression *compression, const struct compressed_file *file,
                       struct error *err);

/* Makes every thread leave soon. */
void compression_cancel(struct compression *compression);

void compression_close(struct compression *compression);

#endif
