/* Writes a zip archive with libzip, and reads its directory back to make sure of it. */
#ifndef WHEELFIX_WHEEL_ZIP_WRITER_H
#define WHEELFIX_WHEEL_ZIP_WRITER_H

#include "patcher/base/list.h"
#include "patcher/base/workers.h"
#include "wheel/zip/archive.h"

struct output_member {
    const char *name;
    struct entry_traits traits;
    /* Either a stream, which goes in as it is, with the CRC of its content, */
    const struct stream *stream;
    uint32_t crc;
    /* or content, which is compressed unless `store` is set. */
    struct slice content;
    bool store;
    /* If set, this is called when the members in front are written. It supplies the content, or the
     * CRC and the packed bytes of a stream whose size and method were known before. */
    bool (*produce)(void *context, struct output_member *member, struct error *err);
    void *context;
};

struct output_members {
    LIST_OF(struct output_member);
};

/* `fd` is an empty file. Progress is reported in packed bytes of the streams that are ready at the
 * start. Errors give the cause and leave the path to the caller. */
bool archive_write(int fd, struct output_members *members, const struct workers *workers,
                   struct error *err);

#endif
