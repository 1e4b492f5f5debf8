/* What was named on the command line, and the distributions and ELF files found in it. */
#ifndef WHEELFIX_INVENTORY_TARGET_H
#define WHEELFIX_INVENTORY_TARGET_H

#include <sys/stat.h>

#include "elfedit/facts.h"
#include "wheel/wheel.h"

struct distribution {
    struct metadata metadata; /* its name is never NULL */
    bool improvised;          /* has no metadata: it stands for a folder of ownerless files */
    struct target *target;
    const char *record;  /* the installed RECORD, or NULL */
    struct strings gone; /* libraries that RECORD lists and that are not there */
};

/* An ELF file as it was read. */
struct binary {
    struct target *target; /* NULL for a file of the host's */
    struct distribution *owner;
    const char *name; /* relative to the target; in a wheel, the member's name */
    const char *path; /* on disk, with the folder resolved; NULL in a wheel */
    size_t member;
    bool is_planned;        /* an alias, which has no bytes yet */
    struct stat status;     /* on disk, after following links */
    bool is_link;           /* `path` is a symbolic link */
    struct binary *link_to; /* what it leads to, if that is in a target too */

    const char *damage;     /* why it could not be parsed; `facts` is then zero */
    const char *uneditable; /* why the editor refused it, once that is known */
    struct object_facts facts;
    bool is_forwarder; /* it has no code, and only stands for the one library that it needs */
    bool is_module;    /* a Python extension module */

    const char *recorded_hash; /* in the owner's installed RECORD; NULL if that lacks the file */
    bool has_recorded_size;
    struct {
        LIST_OF(struct distribution *);
    } overwritten; /* others whose RECORD claims this path, with other content */

    struct caller *caller;                /* what it opens at run time; see loader/callers.h */
    struct symbol_set *imports, *exports; /* once read; see diagnosis/symbol_gap.h */
};

struct binaries {
    LIST_OF(struct binary *);
};

enum target_type { TARGET_WHEEL, TARGET_SITE, TARGET_FOLDER, TARGET_FILE };

struct target {
    enum target_type type;
    bool context_only;    /* it may provide, and is neither judged nor changed */
    const char *path;     /* as the user would write it */
    const char *argument; /* what the user wrote that led here */
    const char *resolved; /* absolute, with links followed */
    const char *root;     /* the folder that names are relative to; NULL for a wheel */

    /* For a site folder under a prefix, and for what lies inside one. Otherwise NULL. */
    const char *prefix;
    const char *python_folder; /* such as "python3.11" */
    const char *interpreter;
    const char *environment; /* equal for the folders of one environment; never NULL */

    struct wheel wheel;
    struct binaries binaries; /* sorted by name, apart from a wheel's, which keep its order */
    struct {
        LIST_OF(struct distribution *);
    } distributions;
    struct strings unreadable; /* files and folders that could not be opened */
    const char *failure;       /* why it could not be read; it then holds nothing */
};

struct targets {
    LIST_OF(struct target *);
};

/* Parses `binary` from `source`. Damage is recorded in it; only a failed read is an error. */
bool binary_read(struct binary *binary, struct source *source, struct arena *arena,
                 struct error *err);

/* Opens its bytes again, wherever they are. */
bool binary_open(const struct binary *binary, struct source *source, struct error *err);

/* Whether both are one file on disk, or one member. */
bool binary_is_same(const struct binary *a, const struct binary *b);

/* Whether they are the same, or members of wheels with equal hashes. It reads nothing. */
bool binary_is_known_equal(const struct binary *a, const struct binary *b);

/* A distribution without metadata, added to `target`. */
struct distribution *target_improvise_distribution(struct target *target, const char *name,
                                                   struct arena *arena);

#endif
