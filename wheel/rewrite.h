/* Writing a changed copy of a wheel without recompressing it. */
#ifndef WHEELFIX_WHEEL_REWRITE_H
#define WHEELFIX_WHEEL_REWRITE_H

#include "patcher/base/patch.h"
#include "wheel/wheel.h"

struct member_patch {
    size_t index;
    const struct patch *patch;
};

struct new_member {
    const char *name;
    struct slice content; /* unless there is a path */
    /* The content is this file with `patch` applied, which may be NULL. It is compressed on every
     * thread, and never held whole. */
    const char *path;
    const struct patch *patch;
    bool is_plain_file; /* it gets mode 0644, not 0755 */
};

struct wheel_changes {
    struct {
        LIST_OF(struct member_patch);
    } patches;
    struct {
        LIST_OF(struct new_member);
    } additions;
    /* Indices of members, but not of WHEEL, METADATA or RECORD. An addition may reuse a name. */
    struct {
        LIST_OF(size_t);
    } removals;
    bool make_platlib;                 /* write `Root-Is-Purelib: false` */
    const char *build_tag;             /* for WHEEL's `Build`; NULL leaves it */
    const struct wheel_name *new_name; /* its tags replace WHEEL's; NULL leaves them */
    struct strings new_requirements;   /* each becomes a Requires-Dist line of METADATA */
    const int *compression_level;      /* 0 to 9, for additions from a path; NULL for the usual */
    int64_t timestamp; /* of new members, in Unix seconds; 0 for the time of WHEEL's entry */
};

/* Whether a rewrite would differ from the input. Stale rows and `needs_repacking` count. */
bool wheel_rewrite_changes_bytes(const struct wheel *wheel, const struct wheel_changes *changes);

/* Writes the wheel to `output`, which may be its own path, flushed and whole or not at all. RECORD
 * describes exactly what is written. With nothing to change, the copy is byte for byte. A file that
 * is replaced passes on its mode. The bytes do not depend on the thread count, the time zone, the
 * clock or the inflater. */
bool wheel_rewrite(const struct wheel *wheel, const struct wheel_changes *changes,
                   const char *output, const struct workers *workers, struct error *err);

#endif
