/* What was named on the command line, and the distributions and ELF files found in it. */
#ifndef WHEELFIX_WORLD_TARGET_H
#define WHEELFIX_WORLD_TARGET_H

#include "patcher/python/site_files.h"
#include "patcher/world/venv.h"
#include "wheel/wheel.h"

struct file;

/* What INSTALLER says. Whether conda installed it is a question for conda.h. */
enum installer { INSTALLER_OTHER, INSTALLER_PIP, INSTALLER_UV, INSTALLER_CONDA };

struct distribution {
    struct metadata metadata;       /* its name is never NULL */
    struct strings tops;            /* its top-level packages and modules that have Python source */
    struct strings loading_scripts; /* once installed; see loading_scripts.h */
    const char *platform_tag;       /* the first in an installed WHEEL, or NULL */
    bool is_pure;                   /* its wheel said that it runs on any system */
    bool improvised; /* it has no metadata, and stands for a folder of ownerless files */
    enum installer installer;
    struct direct_url origin; /* zeroed for one that came from an index */
    const struct target *target;
    const char *info;          /* the installed .dist-info or .egg-info, or NULL */
    const char *record;        /* the installed RECORD, or NULL */
    const char *metadata_file; /* the installed METADATA or PKG-INFO, or NULL */
    /* Why the installed RECORD, metadata and WHEEL could not be read or understood, or NULL. */
    const char *record_trouble, *metadata_trouble, *tags_trouble;
    bool has_empty_record;
    bool
        is_superseded; /* an upgrade has left its metadata behind, beside that of the new release */
    /* Libraries and modules that RECORD lists and that are something else, and those of them whose
     * size is not RECORD's. */
    struct strings not_elf, resized;
    struct strings gone; /* libraries that RECORD lists and that are not there */
};

struct distributions {
    LIST_OF(const struct distribution *);
};

enum target_type { TARGET_WHEEL, TARGET_SITE, TARGET_FOLDER, TARGET_FILE };

struct target {
    enum target_type type;
    bool context_only;    /* it may provide, and is neither judged nor changed */
    const char *path;     /* as the user would write it */
    const char *argument; /* what the user wrote that led here */
    const char *resolved; /* absolute, with links followed */
    const char *root;     /* the folder that names are relative to; NULL for a wheel */
    const char *site;     /* the site-packages or dist-packages that it is or lies in, or NULL */
    const char *venv; /* the `.venv` of a project folder, which has targets of its own; or NULL */
    bool leaves_argument; /* a link in the prefix that was named leads out of it, to here */

    /* For a site folder under a prefix, and for what lies inside one. Otherwise NULL. */
    const char *prefix;
    const char *python_folder; /* such as "python3.11" */
    const char *interpreter;
    struct venv in_venv;
    const char *environment;  /* equal for the folders of one environment; never NULL */
    bool is_from_interpreter; /* it is here only because --python names it */

    /* For a site folder: see site_extensions.h. */
    struct strings import_roots, lost_editables;

    /* For a package outside the site folder that led here. */
    bool is_extension;
    const char *owner_info; /* the .dist-info or .egg-info of its distribution, or NULL */

    /* The rest is filled in by the inventory. */
    struct wheel wheel;
    /* Sorted by name, apart from a wheel's, which keep its order. A file that lies in several
     * targets is listed by one of them. */
    struct {
        LIST_OF(struct file *);
    } files;
    size_t files_in_others; /* how many more lie in it */
    struct distributions distributions;
    struct strings unreadable; /* files and folders that could not be opened */
    const char *failure;       /* why it could not be read; it then holds nothing */
};

struct targets {
    LIST_OF(struct target *);
};

/* A copy in an order that does not depend on that of the arguments: what is judged comes before
 * context, then site folders before files, and files before other folders, innermost first. */
struct targets targets_in_rank_order(const struct targets *targets, struct arena *arena);

/* Whether one interpreter imports from both, so that only a requirement relates their packages. */
bool targets_share_environment(const struct target *a, const struct target *b);

/* Whether the two are for the same Python, as far as is known. Two environments that are both
 * to be judged are not. */
bool targets_can_meet(const struct target *a, const struct target *b);

/* Whether a site folder's journal reaches a path outside it: only within its prefix. */
bool target_prefix_holds(const struct target *target, const char *path);

/* Whether a change to this target must be asked for with --force. */
bool target_needs_force(const struct target *target);

/* Adds to `tops` the first part of `name`, a file of the distribution, if that is Python source. */
void distribution_note_top(struct distribution *distribution, const char *name,
                           struct arena *arena);

#endif
