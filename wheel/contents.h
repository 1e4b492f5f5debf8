/* What an open wheel holds: its name, its metadata and its members. */
#ifndef WHEELFIX_WHEEL_CONTENTS_H
#define WHEELFIX_WHEEL_CONTENTS_H

#include "wheel/metadata/file_name.h"
#include "wheel/metadata/metadata.h"
#include "wheel/metadata/wheel_file.h"
#include "wheel/zip/member_watcher.h"

/* Where an installer puts a member. */
enum scheme {
    SCHEME_ROOT,
    SCHEME_PURELIB,
    SCHEME_PLATLIB,
    SCHEME_SCRIPTS,
    SCHEME_DATA,
    SCHEME_OTHER
};

struct wheel_member {
    const char *name;
    enum scheme scheme;
    const char *installed_name; /* `name` without its `NAME.data/SCHEME/` */
    uint64_t size;
    bool is_folder;
};

/* Where a member of this name would go. Its size is 0. */
struct wheel_member wheel_member_named(const char *name);

/* False for a file in `.data` that no installer has a place for. */
bool wheel_member_has_scheme(const struct wheel_member *member);

struct wheel {
    const char *path;
    /* The file's own name where that is valid; else one made from `.dist-info` and WHEEL. */
    struct wheel_name name;
    const char *dist_info; /* the folder's name */
    enum purelib_claim purelib;
    struct metadata metadata;
    struct wheel_member *members; /* in archive order */
    size_t member_count;

    struct strings signatures; /* RECORD.jws and RECORD.p7s, which a rewrite drops */
    const char *record_fault;  /* what is wrong with RECORD as a whole, as a clause, or NULL */
    /* These two are known after wheel_scan. */
    struct strings stale_rows; /* names whose RECORD row is wrong, absent or without a member */
    struct strings gone_files; /* those of them that RECORD lists and the archive lacks */
    bool needs_repacking;      /* framing or metadata text that PyPI, pip or uv would refuse */

    struct member_watcher watcher; /* may be set for wheel_scan, which shows it every member */
    struct wheel_state *state;
};

#endif
