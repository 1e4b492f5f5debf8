/* Writes a zip archive with libzip, and reads its directory back to make sure of it. */
#ifndef WHEELFIX_WHEEL_PACKER_H
#define WHEELFIX_WHEEL_PACKER_H

#include "patcher/base/list.h"
#include "patcher/base/workers.h"
#include "wheel/archive.h"

struct parcel {
    const char *name;
    struct entry_traits traits;
    /* Either a stream, which goes in as it is, with the CRC of its content, */
    const struct stream *stream;
    uint32_t crc;
    /* or content, which is compressed unless `store` is set. If there is a `produce`, it supplies
     * the content, and is not called before the members in front of it are written. */
    struct slice content;
    bool store;
    bool (*produce)(void *context, struct slice *content, struct error *err);
    void *context;
};

struct parcels {
    LIST_OF(struct parcel);
};

/* `fd` is an empty file. Progress is reported in packed bytes of the streams. Errors give the cause
 * and leave the path to the caller. */
bool packer_write(int fd, const struct parcels *parcels, const struct workers *workers,
                  struct error *err);

#endif
