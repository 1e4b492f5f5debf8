/* The members of a rewritten wheel, in order, and the RECORD that describes them. */
#ifndef WHEELFIX_WHEEL_MANIFEST_H
#define WHEELFIX_WHEEL_MANIFEST_H

#include "patcher/base/digest.h"
#include "wheel/packer.h"
#include "wheel/record_hash.h"
#include "wheel/rewrite.h"

/* A member with its patch applied. */
struct patched_member {
    size_t index;
    const struct patch *patch;
    struct stream stream;
    uint32_t crc;
    struct digest digest; /* needed only by manifest_write_record */
};

struct patched_members {
    LIST_OF(struct patched_member);
};

struct manifest {
    struct parcels parcels; /* the last is RECORD, which is left without content */
    struct manifest_row *rows;
    const char *line_ending;
    struct buffer wheel_text;
    struct arena arena;
};

/* Keeps the old order, without the signatures. New members come before the `.dist-info` members
 * that end the archive, and RECORD comes last, since it has to wait for the new hashes. The
 * manifest borrows from its arguments. */
void manifest_make(struct manifest *manifest, const struct wheel *wheel,
                   const struct wheel_changes *changes, const struct patched_members *patched);

void manifest_write_record(const struct manifest *manifest, struct buffer *text);

void manifest_release(struct manifest *manifest);

#endif
