/* An ELF file at a place, or something that stands where the loader would look for one.
 *
 * A file is constant once its world is made, and its address is its identity. What a layer learns
 * about it goes in that layer's own `id_map`. What a plan changes about it is in the view. */
#ifndef WHEELFIX_WORLD_FILE_H
#define WHEELFIX_WORLD_FILE_H

#include <sys/stat.h>

#include "elfedit/edit.h"
#include "elfedit/facts.h"
#include "patcher/base/id_map.h"
#include "patcher/base/list.h"
#include "patcher/gpu/code/code.h"
#include "patcher/world/target.h"

enum file_kind {
    FILE_TARGET,   /* it belongs to a target */
    FILE_ADDED,    /* a plan adds it */
    FILE_ASSUMED,  /* the catalog says that another wheel puts it there */
    FILE_HOST,     /* it is this machine's, or the platform tag guarantees it */
    FILE_OBSTACLE, /* it has the name of a library, and is not ELF */
    FILE_LOOP,     /* a link that leads back to itself */
};

/* The site folders that a file of a wheel may be installed to, where purelib and platlib are two.
 * Zero is outside site-packages. */
enum { IN_PURELIB = 1, IN_PLATLIB = 2, IN_EITHER = 3 };

/* DT_RPATH or DT_RUNPATH, cut at its colons. */
struct search_path {
    enum path_tag tag; /* the one that counts, if the file has both */
    struct strings entries;
};

struct file {
    enum file_kind kind;

    /* Its place in the world. `folder` has no links in it. */
    const char *path, *folder, *name;
    unsigned schemes; /* as its own wheel has it; see view_schemes */

    /* Whose it is. These three are set for FILE_TARGET and FILE_ADDED only. */
    const struct target *target;
    const struct distribution *owner;
    const char *listed_name; /* relative to the target; in a wheel, the member's name */
    const struct catalog_library *assumed; /* with FILE_ASSUMED */
    bool is_named;                         /* it is itself an argument of the command */
    /* A bundled library is a FILE_TARGET that a plan adds. Its bytes are still the host's, at
     * `disk_path`. */
    bool is_bundled;
    bool is_given;                 /* it is bundled because --add-file names it */
    const struct file *moved_from; /* the member that a plan removes, to add it again as this */

    /* Where its bytes are. */
    const struct file *as_read; /* itself, unless it is a copy that a world has put elsewhere */
    const char *disk_path;      /* NULL in a wheel */
    size_t member;
    struct stat status;         /* on disk, after following links */
    bool is_link;               /* `disk_path` is a symbolic link */
    const struct file *link_to; /* what it leads to, if that is a target's file in this world */

    /* What they say. */
    const char *damage; /* why it could not be parsed; `facts` is then zero */
    struct object_facts facts;
    struct search_path search_path;
    const struct gpu_code *gpu_code; /* only of a wheel's member; see machine_code_of */
    bool is_alias;  /* it has no code, and only stands for the one library that it needs */
    bool is_module; /* a Python extension module */
    bool has_only_export_hook; /* PyModExport_NAME, and no PyInit_NAME */

    bool was_resized;        /* its size is not the one in its owner's RECORD */
    const char *record_name; /* as a RECORD has it, if a link to a folder leads from there */
    struct strings records;  /* the installed RECORDs that list it */
    struct distributions overwritten; /* others whose RECORD claims this path, with other content */
};

struct files {
    LIST_OF(const struct file *);
};

/* A file with a place and nothing else. With `architecture`, it is a library that needs nothing. */
struct file *file_invent(enum file_kind kind, const char *path,
                         const struct architecture *architecture, struct arena *arena);

void file_set_place(struct file *file, const char *path, struct arena *arena);

/* Parses `file` from `source`. Damage is recorded in it; only a failed read is an error. */
bool file_parse(struct file *file, struct source *source, struct arena *arena, struct error *err);

/* The ELF file at `path`, whose folder is resolved, or NULL if it is absent or not ELF. Without
 * `target` it is the host's. */
struct file *file_from_disk(const struct target *target, const char *path, struct arena *arena);

/* Whether it has bytes, on disk or in a wheel. */
bool file_is_real(const struct file *file);

/* Opens its bytes again, wherever they are. */
bool file_open(const struct file *file, struct source *source, struct error *err);

/* Equal for all the names of one file on disk, and for the copies of one member. */
struct id file_content_id(const struct file *file);
bool files_are_one(const struct file *a, const struct file *b);

/* The same, but also equal for members of wheels that have equal hashes. */
struct id file_bytes_id(const struct file *file);

/* Whether they are one, or members of wheels with equal hashes. It reads nothing. */
bool files_are_known_equal(const struct file *a, const struct file *b);

/* The file that holds the bytes: itself, unless it is a link to another of its world. */
const struct file *file_behind_link(const struct file *file);

/* Its SONAME, or else its name. */
const char *file_soname(const struct file *file);

/* Whether it needs musl's C library. */
bool file_is_built_for_musl(const struct file *file);

/* Whether it owns the file, or installed the same bytes at the same place as the owner did. */
bool distribution_has_file(const struct distribution *distribution, const struct file *file);

/* Whether the file is on disk in or at the target, whichever target lists it. */
bool target_covers(const struct target *target, const struct file *file);

#endif
