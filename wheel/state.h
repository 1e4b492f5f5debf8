/* What the files of this folder share about an open wheel. */
#ifndef WHEELFIX_WHEEL_STATE_H
#define WHEELFIX_WHEEL_STATE_H

#include "patcher/base/digest.h"
#include "patcher/base/map.h"
#include "wheel/contents.h"
#include "wheel/limits.h"
#include "wheel/metadata/header.h"
#include "wheel/metadata/record.h"
#include "wheel/zip/archive.h"

#define NO_MEMBER SIZE_MAX

/* One for each member. */
struct member_state {
    bool is_signature;
    /* What RECORD says. `listed` is NULL unless the row has a usable hash and the right size. */
    bool has_row;
    const struct record_hash *listed;
    /* Set by the scan. */
    bool row_is_right, has_slack;
    struct digest digest;
};

/* WHEEL or METADATA. */
struct header_file {
    size_t index;
    const struct header_format *format;
    bool was_untidy;
};

struct wheel_state {
    struct input input;
    struct arena arena;
    struct archive archive; /* its entries match the wheel's members one to one */
    struct member_state *members;
    struct map by_name; /* to struct wheel_member */
    uint64_t unpacked_size;
    struct header_file wheel_file, metadata_file;
    struct buffer wheel_text; /* tidied; METADATA can be long, and is read again when needed */
    size_t record_index;      /* NO_MEMBER if the wheel lacks RECORD */
    const char *record_name, *record_line_ending;
    bool scanned;
};

/* Appends the file's text, tidied. The input must be in use. Errors name the member only. */
bool wheel_read_header_file(const struct wheel *wheel, const struct header_file *file,
                            struct buffer *text, bool *was_untidy, struct error *err);

/* The index of the member with this name, or NO_MEMBER. */
static inline size_t wheel_find_member(const struct wheel *wheel, const char *name)
{
    const struct wheel_member *member = map_get(&wheel->state->by_name, name);
    return member ? (size_t)(member - wheel->members) : NO_MEMBER;
}

/* Whether RECORD should hold the member's hash. */
static inline bool wheel_member_is_hashed(const struct wheel *wheel, size_t index)
{
    return !wheel->members[index].is_folder && !wheel->state->members[index].is_signature
        && index != wheel->state->record_index;
}

#endif
