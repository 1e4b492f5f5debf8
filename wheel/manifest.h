/* The members of a rewritten wheel, in order, and the RECORD that describes them. */
#ifndef WHEELFIX_WHEEL_MANIFEST_H
#define WHEELFIX_WHEEL_MANIFEST_H

#include "patcher/base/digest.h"
#include "wheel/changes.h"
#include "wheel/metadata/record_hash.h"
#include "wheel/zip/compression.h"
#include "wheel/zip/writer.h"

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
    struct output_members members; /* the last is RECORD, which is left without content */
    struct manifest_row *rows;
    const char *line_ending;
    struct buffer wheel_text, metadata_text;
    bool new_file_failed; /* so the writer's error already names a file */
    struct arena arena;
};

/* Appends the text of WHEEL as it will be. */
void manifest_edit_wheel_file(const struct wheel *wheel, const struct wheel_changes *changes,
                              struct buffer *text);

/* Whether an old member gets another time. */
bool manifest_changes_times(const struct wheel *wheel, const struct wheel_changes *changes);

/* Keeps the old order, without the signatures. New members come before the `.dist-info` members
 * that end the archive, or after them if they lie in that folder too. RECORD comes last, since it
 * has to wait for the new hashes. New members with a path are added to `compression`. The manifest
 * borrows from its arguments. Release it either way. */
bool manifest_make(struct manifest *manifest, const struct wheel *wheel,
                   const struct wheel_changes *changes, const struct patched_members *patched,
                   struct compression *compression, struct error *err);

void manifest_write_record(const struct manifest *manifest, struct buffer *text);

void manifest_release(struct manifest *manifest);

#endif
