/* How a new copy of a wheel is to differ from the old. */
#ifndef WHEELFIX_WHEEL_CHANGES_H
#define WHEELFIX_WHEEL_CHANGES_H

#include "patcher/base/patch.h"
#include "wheel/wheel.h"

struct packed_files;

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
    const char *identity; /* the same for files that are the same in this run; NULL for the path */
    unsigned mode;        /* 0 for 0755 */
};

/* A program that gets another name, and mode 0755. */
struct member_move {
    size_t index;
    const char *name;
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
    struct {
        LIST_OF(struct member_move);
    } moves;
    bool make_platlib;                 /* write `Root-Is-Purelib: false` */
    const char *build_tag;             /* for WHEEL's `Build`; NULL leaves it */
    const struct wheel_name *new_name; /* its tags replace WHEEL's; NULL leaves them */
    struct strings new_requirements;   /* each becomes a Requires-Dist line of METADATA */
    struct strings new_licences;       /* and these License-File lines, if its version has those */
    const int *compression_level;      /* 0 to 9, for additions from a path; NULL for the usual */
    int64_t timestamp; /* of new members, in Unix seconds; 0 for the time of WHEEL's entry */
    struct packed_files *packed; /* shared with the other wheels of the run, or NULL */
    bool dates_all;              /* a timestamp is for the old members too */
};

#endif
